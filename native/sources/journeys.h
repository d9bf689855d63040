#pragma once

#include "os/immortal.h"
#include "producer/scope.h"
#include "sinks/json.h"
#include "sources/source.h"

namespace framescope::sources {

// The journeys that the program has declared. They have no records of their own.
class JourneySource : public Source {
 public:
  void gather(const sinks::Round& /*round*/, const sinks::Sinks& sinks) override {
    for (; const producer::Scope* scope = os::immortal<producer::ScopeRegistry>().find(nextId_); ++nextId_) {
      if (scope->declaration.role != producer::Role::kJourney) continue;
      sinks.describe(sinks::JsonObject().text("type", "journey").json("declaration", scope->declaration.json).str(),
                     "journey " + std::to_string(nextId_));
    }
  }

 private:
  size_t nextId_ = 1;
};

}  // namespace framescope::sources
