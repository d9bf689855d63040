#include "producer/span_splitter.h"

#include <algorithm>
#include <utility>

#include "counters/usage.h"

namespace framescope::producer {

using counters::growth;

namespace {

// Less than this is not worth finding the usual time for.
constexpr uint64_t kNotableNs = 1'000'000;
constexpr uint64_t kSpansToLearnFrom = 8;

const ThreadAccount::Moment& later(const ThreadAccount::Moment& one, const ThreadAccount::Moment& other) {
  return one.atNs > other.atNs ? one : other;
}

uint64_t busyNs(const Causes& causes) { return causes[kCpu] + causes[kSleep]; }

}  // namespace

void SpanSplitter::Open::noteLong(const Stretch& stretch) {
  if (suspended.atNs != 0 && suspended.atNs < stretch.end.atNs)
    midway += ThreadAccount::split(later(suspended, stretch.start), stretch.end);
}

uint32_t SpanSplitter::start(Open& span, const Moment& now) {
  span = {};
  span.start = now;
  if (loop_ == nullptr) return 0;
  const uint32_t poolSize = loop_->sizeOfFullPool();
  span.isPoolFull = poolSize > 0;
  // The first few spans show whether this scope uses the pool, before it is needed.
  if (!span.isPoolFull && ++started_ > kSpansToLearnFrom) return 0;
  span.requests = loop_->requests();
  span.sockets = loop_->socketsStamp();
  // Just ahead of the span's job, a probe starts when a thread is free for that job. Behind it, a little later.
  span.isProbeAhead = span.isPoolFull && usesPool_;
  if (span.isProbeAhead) span.probe = loop_->queueProbe();
  return poolSize;
}

void SpanSplitter::dropProbe(Open& span) {
  if (span.probe) loop_->withdraw(*std::exchange(span.probe, nullptr));
}

void SpanSplitter::suspend(Open& span, const Moment& now) {
  if (span.suspended.atNs != 0) return;
  span.suspended = now;
  if (!span.sockets) return;
  // A new request that no socket accounts for is a job for the pool.
  usesPool_ = loop_->requests() > span.requests && loop_->socketsStamp() == span.sockets;
  if (!usesPool_) dropProbe(span);
  if (usesPool_ && span.isPoolFull && !span.probe) span.probe = loop_->queueProbe();
}

SpanSplitter::Ending SpanSplitter::splitEnding(Open& span, const Moment& now) const {
  const Stretch current = turns_->current(now);
  const Stretch* previous = turns_->previous();
  // A poll that did not have to wait found something that became ready during the stretch before it.
  const bool wasReady = previous != nullptr && previous->end.atNs == current.start.atNs;
  if (previous != nullptr && !wasReady && previous->lengthNs() >= kLongStretchNs) span.noteLong(*previous);

  Ending ending;
  ending.held = ThreadAccount::split(later(span.suspended, wasReady ? previous->start : current.start), now);
  // One poll can end several spans, and then the code before a sibling's end was that one's.
  const uint64_t callbackNs =
      growth(std::max({loop_->callbackStartNs(), current.start.atNs, span.suspended.atNs, lastEndNs_}), now.atNs);
  const double share =
      static_cast<double>(callbackNs) / static_cast<double>(std::max<uint64_t>(ending.held.total(), 1));
  for (const Cause cause : {kCpu, kSleep, kUnknown}) {
    const auto ownNs = static_cast<uint64_t>(share * static_cast<double>(ending.held[cause]));
    ending.own.take(cause, ownNs, ending.held[cause]);
  }
  return ending;
}

Causes SpanSplitter::splitWait(const Open& span, const Ending& ending, const Moment& now) {
  const auto& before = span.suspended.totals.waits;
  const auto& after = now.totals.waits;
  const uint64_t waitNs = growth(ending.own.total(), now.atNs - span.suspended.atNs);
  const uint64_t throttledNs =
      std::max(after.throttledNs - before.throttledNs, after.groupThrottledNs - before.groupThrottledNs);
  const uint64_t queueNs = after.queueNs - before.queueNs;
  const uint64_t midwayNs = busyNs(span.midway);

  Causes causes;
  uint64_t roomNs = waitNs;
  if (span.probe) {
    const uint64_t startedNs = span.probe->startedNs.load(std::memory_order_relaxed);
    const uint64_t queuedNs = startedNs != 0 ? growth(span.suspended.atNs, startedNs) : waitNs;
    const bool isExact = span.isProbeAhead && startedNs != 0;
    causes.take(kThreadPool, isExact ? queuedNs : std::min(queuedNs, growth(usualAwaited_.get(), waitNs)), roomNs);
  }
  const uint64_t inferredNs = ending.held.total() + span.midway.total() + throttledNs + queueNs;
  const uint64_t keptNs = inferredNs >= kNotableNs ? std::min(roomNs, usualAwaited_.get()) : 0;
  roomNs -= keptNs;
  causes.take(kGc, ending.held[kGc] + span.midway[kGc], roomNs);
  causes.take(kThrottled, throttledNs, roomNs);
  causes.take(kEventLoop, busyNs(ending.held), roomNs);
  causes.take(usualAwaited_.isKnown() ? kEventLoop : kUnknown, midwayNs, roomNs);
  causes.take(kRunQueue, queueNs, roomNs);
  causes.take(kUnknown, ending.held[kUnknown] + span.midway[kUnknown], roomNs);
  causes[loop_ != nullptr ? kAwaited : kUnknown] += keptNs + roomNs;

  const uint64_t certainNs = causes[kThreadPool] + std::max(ending.held.total(), queueNs);
  if (span.midway.total() + throttledNs == 0) usualAwaited_.add(growth(certainNs, waitNs));
  return causes;
}

Causes SpanSplitter::end(Open& span, const Moment& now) {
  if (span.suspended.atNs == 0) {
    dropProbe(span);
    return ThreadAccount::split(span.start, now);
  }
  const Ending ending = turns_ != nullptr ? splitEnding(span, now) : Ending();
  Causes causes = ThreadAccount::split(span.start, span.suspended);
  causes += ending.own;
  causes += splitWait(span, ending, now);
  dropProbe(span);
  lastEndNs_ = now.atNs;
  return causes;
}

}  // namespace framescope::producer
