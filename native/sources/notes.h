#pragma once

#include "producer/intake.h"
#include "sinks/json.h"
#include "sources/source.h"

namespace framescope::sources {

// The warnings and entries that the program's threads have left for the recording.
class NoteSource : public Source {
 public:
  explicit NoteSource(producer::Intake& intake) : intake_(intake) {}

  void gather(const sinks::Round& /*round*/, const sinks::Sinks& sinks) override {
    for (const auto& [code, message] : intake_.takeWarnings()) {
      sinks.describe(sinks::JsonObject().text("type", "warning").text("code", code).text("message", message).str(),
                     "warning " + message);
    }
    for (const auto& [entry, isLasting] : intake_.takeNotes()) sinks.describe(entry, isLasting ? entry : "");
  }

 private:
  producer::Intake& intake_;
};

}  // namespace framescope::sources
