#pragma once

#include <memory>
#include <vector>

#include "os/immortal.h"
#include "producer/intake.h"
#include "sources/source.h"

namespace framescope::sources {

// Lists the stages that were declared before the capture. A stage's thread may be stuck and never learn of
// the capture, and the report can then say so.
class StageSource : public Source {
 public:
  explicit StageSource(producer::Intake& intake) {
    for (size_t id = 1; const producer::Scope* scope = os::immortal<producer::ScopeRegistry>().find(id); ++id) {
      if (scope->declaration.role == producer::Role::kStage)
        unlisted_.push_back(intake.processSeries(*scope, producer::RecordKind::kInterval));
    }
  }

  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override {
    for (const auto& series : unlisted_) sinks.open(*series).endRound(round, true);
    unlisted_.clear();
  }

 private:
  std::vector<std::unique_ptr<producer::Series>> unlisted_;
};

}  // namespace framescope::sources
