#include "counters/thread_waits.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "counters/usage.h"
#include "os/system_calls.h"

namespace framescope::counters {

namespace {

// A wait this long can afford one more system call.
constexpr uint64_t kLongWaitNs = 1'000'000;
// A quota may have been set since we last looked for one.
constexpr uint64_t kWithoutQuotaNs = 20'000'000;

bool mayCountSleepAsWait() {
  static const bool may = [] {
    utsname system{};
    if (uname(&system) != 0) return false;
    char* rest = nullptr;
    const long major = std::strtol(&system.release[0], &rest, 10);
    return std::pair(major, std::strtol(rest + 1, nullptr, 10)) >= std::pair(6L, 12L);
  }();
  return may;
}

}  // namespace

uint64_t CredibleWaits::of(uint64_t waitedNs, uint64_t turns, bool hasSleptAndMoved) {
  // About a few time slices of competing threads.
  constexpr uint64_t kOrdinaryNs = 10'000'000;
  if (hasSleptAndMoved)
    return waitedNs > (turns + 1) * std::max(kOrdinaryNs, 2 * perTurnNs_) ? turns * perTurnNs_ : waitedNs;
  perTurnNs_ = std::max(waitedNs / turns, perTurnNs_ - (perTurnNs_ / 8));
  return waitedNs;
}

ThreadWaits::ThreadWaits(os::CpuQuota& quota)
    : quota_(quota),
      schedstat_(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)),
      account_(readAccount()),
      onAllCpusNs_(quota.totals().onAllCpusNs),
      cpu_(sched_getcpu()) {
  // This thread is running, so a count of 0 turns means that the kernel does not count.
  if (account_.turns == 0) schedstat_ = os::File();
  totals_.groupThrottledNs = quota.totals().passedNs;
  hasYielded();
}

ThreadWaits::Account ThreadWaits::readAccount() const {
  std::array<char, 80> text{};
  if (!isAvailable() || os::systemCalls.readAt(schedstat_.fd(), text.data(), text.size() - 1, 0) < 0) return {};
  char* rest = text.data();
  const auto next = [&] { return uint64_t{std::strtoull(rest, &rest, 10)}; };
  return {.ranNs = next(), .waitedNs = next(), .turns = next()};
}

// Whether the thread has given up its CPU since this was last asked.
bool ThreadWaits::hasYielded() {
  rusage usage{};
  return os::getUsageInPlace(RUSAGE_THREAD, &usage) != 0 ||
         std::exchange(voluntarySwitches_, usage.ru_nvcsw) != usage.ru_nvcsw;
}

[[gnu::noinline]] void ThreadWaits::catchUp(uint64_t nowNs) {
  const Account account = readAccount();
  if (account.turns <= account_.turns) return;
  const Account before = std::exchange(account_, account);
  const uint64_t waitedNs = growth(before.waitedNs, account.waitedNs);

  // Time in which the thread neither ran nor waited is sleep, or else a hypervisor took it. Where there is much, the
  // thread's voluntary switches tell which.
  const uint64_t unexplainedNs = nowNs - account.ranNs - account.waitedNs;
  const bool isMuch = growth(unexplainedNs_, unexplainedNs) >= kLongWaitNs;
  const bool hasSlept = (isMuch || mayCountSleepAsWait()) && hasYielded();
  if (isMuch) unexplainedNs_ = unexplainedNs;
  if (hasSlept || !isMuch) ++totals_.sleeps;
  const int cpu = mayCountSleepAsWait() ? sched_getcpu() : cpu_;
  const bool hasMoved = std::exchange(cpu_, cpu) != cpu;

  // Under a quota, the threads that this one slept for may have been held, while it never had to wait.
  if (waitedNs >= kLongWaitNs || nowNs - quotaReadAtNs_ >= (quota_.isLimited() ? kLongWaitNs : kWithoutQuotaNs)) {
    quota_.refresh();
    quotaReadAtNs_ = nowNs;
  }
  const os::CpuQuota::Totals quota = quota_.totals();
  const uint64_t throttledNs = std::min(waitedNs, quota.onAllCpusNs - std::exchange(onAllCpusNs_, quota.onAllCpusNs));
  totals_.throttledNs += throttledNs;
  totals_.queueNs += credible_.of(waitedNs - throttledNs, account.turns - before.turns, hasSlept && hasMoved);
  totals_.groupThrottledNs = quota.passedNs;
}

}  // namespace framescope::counters
