#include "producer/thread_account.h"

#include <algorithm>

#include "counters/usage.h"
#include "os/clock.h"

namespace framescope::producer {

using counters::growth;

namespace {

constexpr uint64_t kRecentNs = 2'000'000;
// Node gives V8 four threads.
constexpr uint64_t kCollectorHelpers = 4;

uint64_t processCpuNs() { return os::readClock(CLOCK_PROCESS_CPUTIME_ID).value_or(0); }

}  // namespace

ThreadAccount::ThreadAccount(os::CpuQuota& quota) : waits_(quota) {}

[[gnu::noinline]] void ThreadAccount::ask(uint64_t nowNs) {
  waits_.catchUp(nowNs);
  cpuNs_ = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(cpuNs_);
  askedAtNs_ = nowNs;
}

ThreadAccount::Moment ThreadAccount::recent(uint64_t nowNs) {
  if (nowNs - askedAtNs_ >= kRecentNs) ask(nowNs);
  return {.atNs = nowNs, .cpuNs = cpuNs_, .totals = totals()};
}

void ThreadAccount::beginPause() {
  ask(os::monotonicNs());
  pauseStart_ = recent(askedAtNs_);
  processCpuAtPauseNs_ = processCpuNs();
}

// The collector's helpers compete with the paused thread, so its wait for a CPU counts as pause as far as their work
// explains it. The rest is due to other threads or to the quota.
uint64_t ThreadAccount::endPause() {
  if (pauseStart_.atNs == 0) return 0;  // it began before this capture
  ask(os::monotonicNs());
  const uint64_t pauseNs = askedAtNs_ - pauseStart_.atNs;
  const Causes parts = split(pauseNs, cpuNs_ - pauseStart_.cpuNs, pauseStart_.totals, totals());
  const uint64_t workNs =
      std::clamp(growth(processCpuAtPauseNs_, processCpuNs()), parts[kCpu], (1 + kCollectorHelpers) * parts[kCpu]);
  uint64_t idleNs = growth(workNs + parts[kThrottled], pauseNs);
  const bool wasThrottled = waits_.totals().groupThrottledNs != pauseStart_.totals.waits.groupThrottledNs;
  Causes others;
  others.take(kRunQueue, parts[kRunQueue], idleNs);
  if (wasThrottled) others.take(kThrottled, idleNs, idleNs);
  others.take(kUnknown, parts[kUnknown], idleNs);
  gcNs_ += pauseNs - parts[kThrottled] - others.total();
  gcThrottledNs_ += others[kThrottled];
  gcQueueNs_ += parts[kRunQueue] - others[kRunQueue];
  gcCpuNs_ += parts[kCpu];
  pauseStart_ = {};
  return pauseNs;
}

Causes ThreadAccount::split(uint64_t passedNs, uint64_t cpuNs, const Totals& before, const Totals& after) {
  Causes causes;
  causes.take(kGc, after.gcNs - before.gcNs, passedNs);
  causes.take(kCpu, growth(after.gcCpuNs - before.gcCpuNs, cpuNs), passedNs);
  causes.take(kThrottled, after.waits.throttledNs - before.waits.throttledNs, passedNs);
  causes.take(kRunQueue, after.waits.queueNs - before.waits.queueNs, passedNs);
  causes[after.waits.sleeps != before.waits.sleeps ? kSleep : kUnknown] = passedNs;
  return causes;
}

Causes ThreadAccount::split(const Moment& from, const Moment& to) {
  const uint64_t passedNs = growth(from.atNs, to.atNs);
  const uint64_t untoldNs = std::min(passedNs, kRecentNs);
  const uint64_t cpuNs = to.cpuNs - from.cpuNs;
  // The thread may have run since the kernel was last asked, so a small remainder counts as running.
  Causes causes = split(passedNs, passedNs < kRecentNs ? passedNs : cpuNs, from.totals, to.totals);
  for (const Cause rest : {kSleep, kUnknown}) {
    if (causes[rest] <= untoldNs) causes.take(kCpu, untoldNs, causes[rest]);
  }
  return causes;
}

uint64_t Usual::get() const {
  auto values = values_;
  const auto count = static_cast<ptrdiff_t>(std::min<uint64_t>(count_, values.size()));
  std::nth_element(values.begin(), values.begin() + (count / 2), values.begin() + count);
  return values[static_cast<size_t>(count / 2)];
}

}  // namespace framescope::producer
