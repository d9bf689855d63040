#include "counters/reasons.h"

#include <cerrno>
#include <cstdlib>

#include "counters/group.h"
#include "os/file.h"

namespace framescope::counters {

namespace {

int errorOf(uint32_t type, uint64_t config) {
  const Counter counter{.type = type, .config = config, .excludeKernel = true};
  return Group({&counter, 1}, {}).error();
}

std::string explainPermission(int error) {
  const auto setting = os::readLine("/proc/sys/kernel/perf_event_paranoid");
  const long level = setting ? std::strtol(setting->c_str(), nullptr, 10) : 0;
  const std::string cause = "kernel.perf_event_paranoid is " + std::to_string(level);
  const bool anyCounterOpens = errorOf(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) == 0;
  if (error == EACCES && anyCounterOpens && level >= 2) {
    return cause +
           ", which hides what happens in the kernel. Run `sudo sysctl kernel.perf_event_paranoid=1`, or grant "
           "CAP_PERFMON";
  }
  if (error == EACCES && level >= 3) {
    // This level is a patch of Debian's and Ubuntu's, which does not accept CAP_PERFMON.
    return cause +
           ", which forbids all counters. Run `sudo sysctl kernel.perf_event_paranoid=2`, or grant CAP_SYS_ADMIN";
  }
  if (anyCounterOpens) return "this event needs more privilege. Grant CAP_PERFMON";
  return "perf_event_open is blocked by a seccomp filter, a sandbox or the kernel's build. In Docker, add `--cap-add "
         "PERFMON`, or allow the call in the seccomp profile. Under systemd, add `SystemCallFilter=perf_event_open`";
}

std::string explainCause(const Event& event, int error) {
  switch (error) {
    case EACCES:
    case EPERM:
    case ENOSYS: return explainPermission(error);
    case EMFILE:
    case ENFILE: return "no file descriptors are left. Raise `ulimit -n`";
    case EBUSY: return "another program holds the PMU for itself. Stop that profiler";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
      if (errorOf(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) != 0) return explainPermission(error);
      if (!event.pmu.empty() && errorOf(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) != 0) {
        return "this machine has no PMU (hardware counters), as is usual in a virtual machine. Use bare metal, or turn "
               "on the hypervisor's virtual PMU";
      }
      return "this CPU or kernel cannot count this event for a thread. `framescope events` lists what it can";
    default: return "perf_event_open failed";
  }
}

}  // namespace

std::string explainRefusal(const Event& event, int error) {
  if (error == Group::kOverBudget) {
    return "its counters would take over a quarter of the process's file descriptors, or the last ones. Raise `ulimit "
           "-n`, or count fewer events";
  }
  return explainCause(event, error) + " (" + os::describeErrno(error) + ")";
}

}  // namespace framescope::counters
