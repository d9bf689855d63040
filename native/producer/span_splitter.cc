#include "producer/span_splitter.h"

#include <algorithm>
#include <utility>

#include "counters/usage.h"
#include "os/clock.h"

namespace framescope::producer {

using counters::growth;

namespace {

// Less than this is not worth finding the usual time for.
constexpr uint64_t kNotableNs = 1'000'000;
constexpr uint64_t kSpansToLearnFrom = 8;
// A walk through many sockets takes longer than this. Those get a hundredth of the time.
constexpr uint64_t kCheapWalkNs = 10'000;
constexpr uint64_t kRestPerWalk = 200;

ThreadAccount::Moment later(const ThreadAccount::Moment& one, const ThreadAccount::Moment& other) {
  return one.atNs > other.atNs ? one : other;
}

uint64_t shareOf(uint64_t ns, uint64_t part, uint64_t whole) {
  return part >= whole
             ? ns
             : static_cast<uint64_t>(static_cast<double>(ns) * static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

void SpanSplitter::Open::noteLong(const Stretch& stretch) {
  if (suspended.atNs != 0 && suspended.atNs < stretch.end.atNs)
    midway += ThreadAccount::split(later(suspended, stretch.start), stretch.end);
}

std::optional<uint64_t> SpanSplitter::stampIfAffordable(uint64_t nowNs) {
  if (nowNs < nextWalkNs_) return std::nullopt;
  const uint64_t startNs = os::monotonicNs();
  const uint64_t stamp = loop_->socketsStamp();
  const uint64_t walkNs = os::monotonicNs() - startNs;
  // One that was interrupted says nothing of the number of sockets, so the shorter of two counts.
  const uint64_t costNs = std::min(walkNs, std::exchange(lastWalkNs_, walkNs));
  if (costNs > kCheapWalkNs) nextWalkNs_ = startNs + (kRestPerWalk * costNs);
  return stamp;
}

void SpanSplitter::start(Open& span, const Moment& now) {
  span = {};
  span.start = now;
  if (loop_ == nullptr) return;
  span.requests = loop_->requests();
  span.isPoolFull = loop_->mayPoolBeFull();
  // The first few spans show whether this scope uses the pool, before it is needed.
  if (span.isPoolFull || ++started_ <= kSpansToLearnFrom) span.sockets = stampIfAffordable(now.atNs);
  // Just ahead of the span's job, a probe starts when a thread is free for that job. Behind it, a little later.
  span.isProbeAhead = span.isPoolFull && usesPool_;
  if (span.isProbeAhead) span.probe = loop_->queueProbe();
}

void SpanSplitter::dropProbe(Open& span) {
  if (span.probe) loop_->withdraw(*std::exchange(span.probe, nullptr));
}

void SpanSplitter::suspend(Open& span, const Moment& now) {
  if (span.suspended.atNs != 0) return;
  span.suspended = now;
  if (loop_ == nullptr) return;
  // A new request that no socket accounts for is a job for the pool.
  const bool hasRequest = loop_->requests() > span.requests;
  if (hasRequest && span.sockets) areRequestsJobs_ = loop_->socketsStamp() == span.sockets && loop_->hasPool();
  usesPool_ = span.hasJob = hasRequest && areRequestsJobs_;
  if (!span.hasJob) dropProbe(span);
  if (span.hasJob && span.isPoolFull && !span.probe) span.probe = loop_->queueProbe();
}

SpanSplitter::Ending SpanSplitter::splitEnding(Open& span, const Moment& now) const {
  const Stretch current = turns_->current(now);
  const Stretch* previous = turns_->previous();
  // A poll that did not have to wait found something that became ready during the stretch before it.
  const bool wasReady = previous != nullptr && previous->end.atNs == current.start.atNs;
  if (previous != nullptr && !wasReady && previous->lengthNs() >= kLongStretchNs) span.noteLong(*previous);

  const Moment ready = later(span.suspended, wasReady ? previous->start : current.start);
  Ending ending{.own = {}, .held = ThreadAccount::split(ready, now), .waitsBefore = ready.totals.waits};
  // One callback can end several spans, and then the code before a sibling's end was that one's.
  const uint64_t callbackNs =
      growth(std::max({loop_->callbackEndNs(), current.start.atNs, span.suspended.atNs, lastEndNs_}), now.atNs);
  const uint64_t heldNs = ending.held.total();
  for (const Cause cause : {kCpu, kSleep, kUnknown})
    ending.own.take(cause, shareOf(ending.held[cause], callbackNs, heldNs), ending.held[cause]);
  return ending;
}

uint64_t SpanSplitter::queuedForPoolNs(const Open& span, uint64_t waitNs) const {
  if (!span.probe) return 0;
  const uint64_t startedNs = span.probe->startedNs.load(std::memory_order_relaxed);
  const uint64_t queuedNs = startedNs != 0 ? growth(span.suspended.atNs, startedNs) : waitNs;
  const bool isExact = span.isProbeAhead && startedNs != 0;
  return std::min(queuedNs, isExact ? waitNs : growth(usualAwaited_.get(), waitNs));
}

Causes SpanSplitter::splitWait(const Open& span, const Ending& ending, const Moment& now) {
  const auto& before = span.suspended.totals.waits;
  const auto& after = now.totals.waits;
  const uint64_t waitNs = growth(ending.own.total(), now.atNs - span.suspended.atNs);
  const uint64_t throttledNs = std::min(
      waitNs, std::max(after.throttledNs - before.throttledNs, after.groupThrottledNs - before.groupThrottledNs));

  // What came just before its end held the span up for certain, unless the awaited work took that long anyway.
  Causes last = ending.held;
  last[kRunQueue] = growth(ending.waitsBefore.queueNs, after.queueNs);
  last[kThrottled] = span.hasJob ? throttledNs : growth(ending.waitsBefore.throttledNs, after.throttledNs);
  // While the quota holds the pool, a job does not wait for want of threads.
  last[kThreadPool] = shareOf(queuedForPoolNs(span, waitNs), waitNs - throttledNs, waitNs);
  // The same on the way may have done so.
  Causes midway = span.midway;
  midway[kRunQueue] = growth(last[kRunQueue], growth(before.queueNs, after.queueNs));
  midway[kThrottled] = growth(last[kThrottled], throttledNs);

  const uint64_t restNs = growth(last.total(), waitNs);
  const uint64_t midwayNs = std::min(midway.total(), restNs);
  const uint64_t usualNs = last.total() + midwayNs >= kNotableNs ? usualAwaited_.get() : 0;
  const bool isSlowItself = restNs - midwayNs > usualNs + std::max({usualNs, midwayNs / 4, kNotableNs});
  Causes lost = last;
  if (!usualAwaited_.isKnown()) {
    lost[kUnknown] += midwayNs;
  } else if (!isSlowItself) {
    lost += midway;
  }

  Causes causes;
  uint64_t roomNs = waitNs;
  causes.take(kThreadPool, lost[kThreadPool], roomNs);
  causes.take(kAwaited, usualNs, roomNs);
  for (const Cause cause : {kGc, kThrottled}) causes.take(cause, lost[cause], roomNs);
  causes.take(kEventLoop, lost[kCpu] + lost[kSleep], roomNs);
  for (const Cause cause : {kRunQueue, kUnknown}) causes.take(cause, lost[cause], roomNs);
  causes[kAwaited] += roomNs;
  if (loop_ == nullptr) causes[kUnknown] += std::exchange(causes[kAwaited], 0);

  // Under a quota that never lets up, the usual time must stay unknown, or it would hide the quota.
  const bool isTelling = usualAwaited_.isKnown() ? isSlowItself || midwayNs <= restNs / 4 : midway[kThrottled] == 0;
  if (isTelling) usualAwaited_.add(restNs);
  return causes;
}

Causes SpanSplitter::end(Open& span, const Moment& now) {
  if (span.suspended.atNs == 0) {
    dropProbe(span);
    return ThreadAccount::split(span.start, now);
  }
  const Ending ending = turns_ != nullptr ? splitEnding(span, now)
                                          : Ending{.own = {}, .held = {}, .waitsBefore = span.suspended.totals.waits};
  Causes causes = ThreadAccount::split(span.start, span.suspended);
  causes += ending.own;
  causes += splitWait(span, ending, now);
  dropProbe(span);
  lastEndNs_ = now.atNs;
  return causes;
}

}  // namespace framescope::producer
