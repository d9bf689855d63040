#pragma once

#include "os/clock.h"
#include "os/resident.h"
#include "os/threads.h"
#include "sinks/json.h"
#include "sources/source.h"

namespace framescope::sources {

// What the process used during the capture, and the children that it waited for.
class UsageSource : public Source {
 public:
  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override {
    if (!round.isLast()) return;
    const Totals now;
    const uint64_t childrenNs = now.childrenNs > start_.childrenNs ? now.childrenNs - start_.childrenNs : 0;
    if (childrenNs > 0) sinks.describe(sinks::JsonObject().text("type", "children").number("cpuNs", childrenNs).str());
    if (!now.ownNs || !start_.ownNs) return;
    sinks::JsonObject usage;
    usage.text("type", "usage").text("of", "capture").number("elapsedNs", round.nowNs);
    usage.number("cpuNs", *now.ownNs - *start_.ownNs + childrenNs);
    // The kernel keeps one peak for a process's whole life.
    if (now.peakBytes > start_.peakBytes) usage.number("peakBytes", now.peakBytes);
    sinks.describe(usage.str());
  }

 private:
  struct Totals {
    std::optional<uint64_t> ownNs = os::readClock(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t childrenNs = os::childrenCpuNs();
    uint64_t peakBytes = os::readPeakBytes();
  };

  Totals start_;
};

}  // namespace framescope::sources
