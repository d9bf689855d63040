#pragma once

#include <algorithm>
#include <cstdint>

#include "counters/event.h"
#include "os/growth.h"
#include "os/service_thread.h"

namespace framescope::counters {

using os::growth;

// What the kernel keeps for every thread, with or without perf_event_open.
struct Usage {
  uint64_t cpuNs = 0;
  uint64_t minorFaults = 0;
  uint64_t majorFaults = 0;
  uint64_t contextSwitches = 0;
  bool failed = false;
  // Our own thread was awake, so some of its faults and switches are not yet taken off.
  bool unsettled = false;

  [[nodiscard]] uint64_t get(Fallback fallback) const {
    switch (fallback) {
      case Fallback::kCpuTime: return cpuNs;
      case Fallback::kFaults: return minorFaults + majorFaults;
      case Fallback::kMinorFaults: return minorFaults;
      case Fallback::kMajorFaults: return majorFaults;
      case Fallback::kSwitches: return contextSwitches;
      case Fallback::kNone: break;
    }
    return 0;
  }
};

void readOwnCpuTime(Usage& usage);
void readOwnFaultsAndSwitches(Usage& usage);
// All the figures for the whole process, minus our own thread's. The CPU time is in whole microseconds.
void readProcessUsage(Usage& usage, const os::ServiceThread& own);

}  // namespace framescope::counters
