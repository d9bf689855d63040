#pragma once

#include "os/threads.h"
#include "sinks/json.h"
#include "sources/source.h"

namespace framescope::sources {

// The CPU time of the child processes that ended during the capture.
class ChildrenSource : public Source {
 public:
  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override {
    const uint64_t totalNs = round.isLast() ? os::childrenCpuNs() : 0;
    if (totalNs > earlierNs_)
      sinks.describe(sinks::JsonObject().text("type", "children").number("cpuNs", totalNs - earlierNs_).str());
  }

 private:
  uint64_t earlierNs_ = os::childrenCpuNs();
};

}  // namespace framescope::sources
