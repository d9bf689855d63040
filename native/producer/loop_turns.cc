#include "producer/loop_turns.h"

#include <algorithm>
#include <utility>

#include "counters/usage.h"

namespace framescope::producer {

LoopTurns::Stretch LoopTurns::current(const Moment& now) const {
  const auto wokeAtNs = loop_.wokeAtNs();
  Stretch stretch{.start = polled_, .end = now, .isFirst = !previous_, .followsSleep = wokeAtNs > polled_.atNs};
  stretch.start.atNs = std::min(now.atNs, std::max(polled_.atNs, wokeAtNs.value_or(0)));
  return stretch;
}

uint64_t LoopTurns::awakeNs(uint64_t nowNs) const {
  const uint64_t wokeAtNs = loop_.wokeAtNs().value_or(0);
  return counters::growth(wokeAtNs > polled_.atNs ? wokeAtNs : awakeSinceNs_, nowNs);
}

const LoopTurns::Stretch& LoopTurns::turn(const Moment& now) {
  const Stretch ended = current(now);
  if (ended.followsSleep) awakeSinceNs_ = ended.start.atNs;
  polled_ = now;
  return previous_.emplace(ended);
}

Causes LoopTurns::heldUntil(const Moment& now, uint64_t readyNs, uint64_t earliestNs) const {
  using counters::growth;
  const Stretch stretch = current(now);
  // A poll that did not have to wait found what had become ready during the stretch before it.
  const Moment& from = stretch.followsSleep || !previous_ ? stretch.start : previous_->start;
  const uint64_t awakeSinceNs = stretch.followsSleep ? stretch.start.atNs : awakeSinceNs_;
  const uint64_t busySinceNs = std::max({readyNs != 0 ? readyNs : from.atNs, awakeSinceNs, earliestNs});

  const Causes whole = ThreadAccount::split(from, now);
  Causes held = whole.scaledTo(growth(busySinceNs, now.atNs));
  held[kEventLoop] = std::exchange(held[kCpu], 0) + std::exchange(held[kSleep], 0);
  if (!stretch.followsSleep) return held;

  // The thread slept until this was ready, and may then have waited for a CPU.
  uint64_t wakingNs =
      growth(std::max(readyNs != 0 ? readyNs : polled_.atNs, earliestNs), std::min(busySinceNs, now.atNs));
  const auto& before = from.totals.waits;
  const auto& after = now.totals.waits;
  held.take(kThrottled, growth(whole[kThrottled], growth(before.throttledNs, after.throttledNs)), wakingNs);
  held.take(kRunQueue, growth(whole[kRunQueue], growth(before.queueNs, after.queueNs)), wakingNs);
  return held;
}

}  // namespace framescope::producer
