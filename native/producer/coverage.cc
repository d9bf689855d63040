#include "producer/coverage.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/service_thread.h"
#include "os/system_calls.h"
#include "os/threads.h"

namespace framescope::producer {

namespace {

// A sample costs as much as a frame's counters. So that short runs get an answer, the first calls are all
// sampled, and more of them while other threads are seen to work. Then about one in 50 ms is.
constexpr uint64_t kEagerSamples = 8;
constexpr uint64_t kEagerSamplesIfShared = 64;
constexpr uint64_t kSampleGapNs = 50'000'000;
constexpr int64_t kMaxStride = 4096;

}  // namespace

uint64_t CountedThreads::add(pid_t tid) {
  if (std::ranges::any_of(tids_, [tid](const auto& slot) { return slot == tid; })) return 0;
  for (auto& slot : tids_) {
    pid_t vacant = 0;
    if (slot.compare_exchange_strong(vacant, tid)) break;
  }
  uint64_t firstNs = 0;
  return firstAddedAtNs_.compare_exchange_strong(firstNs, os::monotonicNs()) ? 0 : os::monotonicNs() - firstNs;
}

void CountedThreads::remove(pid_t tid) {
  for (auto& slot : tids_) {
    if (slot == tid) slot = 0;
  }
}

std::optional<CountedThreads::Snapshot> CountedThreads::snapshot(pid_t ownTid) const {
  Snapshot result;
  uint64_t countedNs = 0;
  const auto take = [&](pid_t tid) {
    const auto cpuNs = tid != 0 && tid != ownTid ? os::threadCpuNs(tid) : std::nullopt;
    if (!cpuNs) return;
    countedNs += *cpuNs;
    result.membership += static_cast<uint64_t>(tid);
  };
  for (const auto& slot : tids_) take(slot.load(std::memory_order_relaxed));
  take(os::ServiceThread::runningTid());
  const auto ownNs = os::readClock(CLOCK_THREAD_CPUTIME_ID);
  const auto processNs = os::readClock(CLOCK_PROCESS_CPUTIME_ID);
  rusage usage{};
  if (!ownNs || !processNs || os::systemCalls.getUsage(RUSAGE_THREAD, &usage) != 0) return std::nullopt;
  result.sleeps = usage.ru_nvcsw;
  result.preemptions = usage.ru_nivcsw;
  result.ownNs = *ownNs;
  result.otherNs = *processNs - *ownNs - countedNs;
  return result;
}

[[gnu::noinline]] void CoverageEstimator::startSample() {
  if (samples_ == 0)
    unreportedStartupNs_ = std::min(threads_.add(tid_), os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0));
  const uint64_t now = os::monotonicNs();
  if (++samples_ <= (seemsShared_ ? kEagerSamplesIfShared : kEagerSamples)) {
    stride_ = 1;
  } else {
    const bool tooSoon = now - sampledAtNs_ < kSampleGapNs;
    stride_ = std::clamp<int64_t>(tooSoon ? stride_ * 2 : stride_ / 2, 1, kMaxStride);
  }
  sampledAtNs_ = now;
  callsToSkip_ = stride_ - 1;
  before_ = threads_.snapshot(tid_);
}

[[gnu::noinline]] void CoverageEstimator::finishSample(Series& series) {
  series.startupNs.add(std::exchange(unreportedStartupNs_, 0));
  const auto after = threads_.snapshot(tid_);
  if (before_ && after && after->membership == before_->membership) {
    series.sampledOwnNs.add(after->ownNs - before_->ownNs);
    const auto otherNs = static_cast<int64_t>(after->otherNs - before_->otherNs);
    // A call that lost its CPU and never slept had rivals, such as V8's compiler, and no helpers.
    const bool hadRivals = after->preemptions > before_->preemptions && after->sleeps == before_->sleeps;
    if (!hadRivals) series.sampledOtherNs.add(static_cast<uint64_t>(std::max<int64_t>(otherNs, 0)));
    seemsShared_ = 4 * series.sampledOtherNs.get() > series.sampledOwnNs.get();
  }
  before_.reset();
}

}  // namespace framescope::producer
