#include "os/seccomp.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <string>

#include "os/clock.h"
#include "os/file.h"
#include "os/threads.h"

namespace framescope::os::seccomp {

namespace {

constexpr auto kUnusualCalls =
    std::to_array<long>({SYS_prctl, SYS_flock, SYS_fallocate, SYS_fstatfs, SYS_ftruncate, SYS_memfd_create, SYS_mincore,
                         SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime,
                         SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_perf_event_open});
// The last three calls in the list are those that hardened services are known to refuse.
constexpr size_t kOftenDeadly = 3;

using Deadly = std::array<bool, kUnusualCalls.size()>;

std::atomic<uint64_t> cpuOfTrialsNs = 0;

bool hasFilter() {
  const std::string status = readWhole("/proc/thread-self/status");
  return status.empty() ? prctl(PR_GET_SECCOMP) > 0 : status.find("\nSeccomp:\t2") != std::string::npos;
}

// Runs in the child, where only system calls are safe. Each call gets arguments that the kernel rejects.
[[noreturn]] void tryCallsFrom(std::atomic<size_t>& next) {
  // A death must leave no core file. With a limit of 1, the kernel does not pipe one to a crash reporter either.
  rlimit core{};
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = std::min<rlim_t>(1, core.rlim_max);
  setrlimit(RLIMIT_CORE, &core);
  for (; next < kUnusualCalls.size(); ++next) {
    if (kUnusualCalls[next] == SYS_prctl)
      prctl(PR_SET_DUMPABLE, 0);
    else
      syscall(kUnusualCalls[next], -1L, -1L, -1L, -1L, -1L);
  }
  _exit(0);
}

// The child shares no memory but `next`: before Linux 5.16, a killing filter ends all who share memory with its victim.
// It sends no SIGCHLD, and the program's own waits do not see it.
bool runChild(std::atomic<size_t>& next) {
  const SignalsBlocked blocked;
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L));
  if (child == 0) tryCallsFrom(next);
  rusage usage{};
  if (child < 0 || wait4(child, nullptr, static_cast<int>(__WCLONE), &usage) != child) return false;
  cpuOfTrialsNs += toNs(usage.ru_utime) + toNs(usage.ru_stime);
  return true;
}

Deadly findDeadly() {
  Deadly deadly{};
  void* shared = mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  size_t known = 0;
  if (shared != MAP_FAILED) {
    auto& next = *static_cast<std::atomic<size_t>*>(shared);
    for (; known < deadly.size() && runChild(next); known = ++next) {
      if (next < deadly.size()) deadly[next] = true;
    }
    munmap(shared, sizeof(size_t));
  }
  // Where no child can be started to try them, the calls that are often deadly are assumed to be.
  for (size_t index = std::max(known, deadly.size() - kOftenDeadly); index < deadly.size(); ++index)
    deadly[index] = true;
  return deadly;
}

}  // namespace

bool survives(std::initializer_list<long> calls) {
  static const Deadly deadly = hasFilter() ? findDeadly() : Deadly();
  const bool isSafe = std::ranges::none_of(calls, [](long call) {
    return deadly.at(static_cast<size_t>(std::ranges::find(kUnusualCalls, call) - kUnusualCalls.begin()));
  });
  if (!isSafe) errno = EPERM;
  return isSafe;
}

uint64_t trialsCpuNs() { return cpuOfTrialsNs; }

}  // namespace framescope::os::seccomp
