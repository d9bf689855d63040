#pragma once

#include <cstdint>

#include "counters/event.h"
#include "os/service_thread.h"

namespace framescope::counters {

// What the kernel keeps for every thread, with or without perf_event_open.
struct Usage {
  uint64_t cpuNs = 0;
  uint64_t minorFaults = 0;
  uint64_t majorFaults = 0;
  uint64_t contextSwitches = 0;
  bool failed = false;
  // Our own thread was awake, so some of its faults and switches are not yet taken off.
  bool unsettled = false;

  [[nodiscard]] uint64_t get(Fallback fallback) const;
};

// With `own`, these read the whole process less that thread. Without, the calling thread.
void readCpuTime(Usage& usage, const os::ServiceThread* own);
void readFaultsAndSwitches(Usage& usage, const os::ServiceThread* own);

}  // namespace framescope::counters
