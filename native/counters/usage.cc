#include "counters/usage.h"

#include <sys/resource.h>

#include "os/clock.h"
#include "os/threads.h"

namespace framescope::counters {

uint64_t Usage::get(Fallback fallback) const {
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

void readCpuTime(Usage& usage, const os::ServiceThread* own) {
  // Reading a thread's clock brings its share of the process's clock up to date, so it comes first.
  const auto ownNs = own != nullptr ? os::threadCpuNs(own->tid()) : 0;
  const auto allNs = os::readClock(own != nullptr ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID);
  if (ownNs && allNs) {
    usage.cpuNs = *allNs - *ownNs;
  } else {
    usage.failed = true;
  }
}

void readFaultsAndSwitches(Usage& usage, const os::ServiceThread* own) {
  rusage all{};
  if (getrusage(own != nullptr ? RUSAGE_SELF : RUSAGE_THREAD, &all) != 0) usage.failed = true;
  usage.minorFaults = static_cast<uint64_t>(all.ru_minflt);
  usage.majorFaults = static_cast<uint64_t>(all.ru_majflt);
  usage.contextSwitches = static_cast<uint64_t>(all.ru_nvcsw + all.ru_nivcsw);
  if (own == nullptr) return;
  const auto ours = own->usage();
  usage.minorFaults -= ours.minorFaults;
  usage.majorFaults -= ours.majorFaults;
  usage.contextSwitches -= ours.contextSwitches;
  usage.unsettled = !ours.settled;
}

}  // namespace framescope::counters
