#include "counters/usage.h"

#include <sys/resource.h>

#include "os/clock.h"
#include "os/system_calls.h"
#include "os/threads.h"

namespace framescope::counters {

namespace {

void takeFaultsAndSwitches(Usage& usage, const rusage& all) {
  usage.minorFaults = static_cast<uint64_t>(all.ru_minflt);
  usage.majorFaults = static_cast<uint64_t>(all.ru_majflt);
  usage.contextSwitches = static_cast<uint64_t>(all.ru_nvcsw + all.ru_nivcsw);
}

}  // namespace

void readOwnCpuTime(Usage& usage) {
  timespec time{};
  if (os::readCpuClockInPlace(CLOCK_THREAD_CPUTIME_ID, &time) != 0) usage.failed = true;
  usage.cpuNs = os::toNs(time);
}

void readOwnFaultsAndSwitches(Usage& usage) {
  rusage all{};
  if (os::getUsageInPlace(RUSAGE_THREAD, &all) != 0) usage.failed = true;
  takeFaultsAndSwitches(usage, all);
}

void readProcessUsage(Usage& usage, const os::ServiceThread& own) {
  auto ours = own.usage();
  // Reading a thread's clock brings its share of the process's time up to date, so it comes first.
  if (!ours.settled) ours.cpuNs = os::threadCpuNs(own.tid()).value_or(ours.cpuNs);
  rusage all{};
  if (os::getUsageInPlace(RUSAGE_SELF, &all) != 0) usage.failed = true;
  takeFaultsAndSwitches(usage, all);
  // The kernel only guesses the split between the two, but their sum is the scheduler's exact total.
  usage.cpuNs = os::toNs(all.ru_utime) + os::toNs(all.ru_stime) - ours.cpuNs;
  usage.minorFaults -= ours.minorFaults;
  usage.majorFaults -= ours.majorFaults;
  usage.contextSwitches -= ours.contextSwitches;
  usage.unsettled = !ours.settled;
}

}  // namespace framescope::counters
