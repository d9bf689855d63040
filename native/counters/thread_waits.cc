#include "counters/thread_waits.h"

#include <fcntl.h>
#include <sys/resource.h>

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

}  // namespace

ThreadWaits::ThreadWaits(os::CpuQuota& quota)
    : quota_(quota),
      schedstat_(open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)),
      account_(readAccount()),
      onAllCpusNs_(quota.totals().onAllCpusNs) {
  // A thread that reads has had a turn, so 0 means that the kernel does not count.
  if (account_.turns == 0) schedstat_ = os::File();
  totals_.groupThrottledNs = quota.totals().passedNs;
}

ThreadWaits::Account ThreadWaits::readAccount() const {
  std::array<char, 80> text{};
  if (!isAvailable() || os::systemCalls.readAt(schedstat_.fd(), text.data(), text.size() - 1, 0) < 0) return {};
  char* rest = text.data();
  const auto next = [&] { return uint64_t{std::strtoull(rest, &rest, 10)}; };
  return {.ranNs = next(), .waitedNs = next(), .turns = next()};
}

// Time in which the thread neither ran nor waited is sleep, or else a hypervisor took it. Where there is much, the
// thread's voluntary switches tell which.
bool ThreadWaits::mayHaveSlept(uint64_t nowNs) {
  const uint64_t unexplainedNs = nowNs - account_.ranNs - account_.waitedNs;
  rusage usage{};
  if (growth(unexplainedNs_, unexplainedNs) < kLongWaitNs || os::getUsageInPlace(RUSAGE_THREAD, &usage) != 0)
    return true;
  unexplainedNs_ = unexplainedNs;
  return std::exchange(voluntarySwitches_, usage.ru_nvcsw) != usage.ru_nvcsw;
}

[[gnu::noinline]] void ThreadWaits::catchUp(uint64_t nowNs) {
  const Account account = readAccount();
  if (account.turns <= account_.turns) return;
  const uint64_t waitedNs = growth(std::exchange(account_, account).waitedNs, account.waitedNs);
  if (mayHaveSlept(nowNs)) ++totals_.sleeps;

  // Under a quota, the threads that this one slept for may have been held, while it never had to wait.
  if (waitedNs >= kLongWaitNs || nowNs - quotaReadAtNs_ >= (quota_.cores() > 0 ? kLongWaitNs : kWithoutQuotaNs)) {
    quota_.refresh();
    quotaReadAtNs_ = nowNs;
  }
  const os::CpuQuota::Totals quota = quota_.totals();
  const uint64_t throttledNs = std::min(waitedNs, quota.onAllCpusNs - std::exchange(onAllCpusNs_, quota.onAllCpusNs));
  totals_.throttledNs += throttledNs;
  totals_.queueNs += waitedNs - throttledNs;
  totals_.groupThrottledNs = quota.passedNs;
}

}  // namespace framescope::counters
