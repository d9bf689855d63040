#include "session/timeline.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace framescope::session {

namespace {

constexpr double kRateUnit = 0x1p32;
// Time daemons slew the clock by up to a twelfth, so only a larger difference is a jump.
constexpr double kMostSlew = 0.1;
constexpr double kLeastJumpNs = 200'000;
// The rate is measured over ever longer stretches up to this. After that, it changes only once the timeline is off.
constexpr uint64_t kSettledNs = 1'000'000'000;
constexpr double kToleranceNs = 1000;
constexpr size_t kMostSegments = 4096;

double difference(uint64_t later, uint64_t earlier) {
  return static_cast<double>(static_cast<int64_t>(later - earlier));
}

}  // namespace

ClockPair ClockPair::take(const os::TickClock& clock) {
  // The tightest of a few tries, because an interrupt can fall between the two clocks.
  constexpr int kTries = 5;
  ClockPair best{};
  uint64_t bestGap = UINT64_MAX;
  for (int tried = 0; tried < kTries; ++tried) {
    const uint64_t before = clock.now();
    const uint64_t ns = os::monotonicNs();
    const uint64_t gap = clock.now() - before;
    if (gap >= bestGap) continue;
    bestGap = gap;
    best = {.ticks = before + (gap / 2), .ns = ns};
  }
  return best;
}

int64_t Timeline::advance(ClockPair now) {
  if (now.ns <= latest_.ns) return 0;
  // A counter that seems to jump by the same amount in two rounds in a row has changed its rate.
  const double ticksPerNs = difference(now.ticks, latest_.ticks) / difference(now.ns, latest_.ns);
  const bool hasNewRate = std::abs(ticksPerNs - jumpTicksPerNs_) < kMostSlew * jumpTicksPerNs_;
  const int64_t jumpNs = hasNewRate ? 0 : jumpUntil(now);
  jumpTicksPerNs_ = jumpNs != 0 ? ticksPerNs : 0;
  if (jumpNs != 0) {
    bridgeJump(now);
  } else if (now.ticks > latest_.ticks) {
    steer(now);
  } else {
    return 0;
  }
  latest_ = now;
  newest_.endTicks = now.ticks;
  return jumpNs;
}

int64_t Timeline::jumpUntil(ClockPair now) const {
  if (newest_.nsPerTick == 0) return 0;
  const double passedNs = difference(now.ns, latest_.ns);
  const double countedNs = difference(now.ticks, latest_.ticks) * static_cast<double>(newest_.nsPerTick) / kRateUnit;
  const double jumpNs = countedNs - passedNs;
  return std::abs(jumpNs) > kLeastJumpNs + (kMostSlew * passedNs) ? std::llround(jumpNs) : 0;
}

void Timeline::bridgeJump(ClockPair now) {
  const uint64_t passedNs = now.ns - latest_.ns;
  const auto passedTicks = static_cast<uint64_t>((static_cast<__uint128_t>(passedNs) << 32U) / newest_.nsPerTick);
  uint64_t ticksAfter = std::min(passedTicks, now.ticks);
  // A jump forwards that is shorter than the round is taken to lie in its middle.
  if (now.ticks > latest_.ticks) ticksAfter = std::min(ticksAfter, (now.ticks - latest_.ticks) / 2);
  Segment after{.ticks = now.ticks - ticksAfter, .endTicks = now.ticks, .ns = 0, .nsPerTick = newest_.nsPerTick};
  after.ns = latestNs() + passedNs - after.toNs(now.ticks);
  newest_.endTicks = latest_.ticks + passedTicks;
  startSegment(after);
  anchor_ = now;
  measuredOverNs_ = 0;
}

void Timeline::steer(ClockPair now) {
  const uint64_t spanNs = now.ns - anchor_.ns;
  if (spanNs < std::min(2 * measuredOverNs_, kSettledNs)) return;
  const double aheadNs = difference(latestNs(), latest_.ns - originNs_);
  const bool isSettled = measuredOverNs_ >= kSettledNs;
  if (isSettled && std::abs(aheadNs) <= kToleranceNs) return;
  // The timeline catches up over about a second, but never so fast that lengths would be off by over 0.1%.
  constexpr double kMostCorrection = 0.001;
  const double correction = std::clamp(aheadNs / kSettledNs, -kMostCorrection, kMostCorrection);
  const double rate = static_cast<double>(spanNs) / difference(now.ticks, anchor_.ticks) * (1 - correction);
  startSegment({.ticks = latest_.ticks,
                .endTicks = now.ticks,
                .ns = latestNs(),
                .nsPerTick = static_cast<uint64_t>(std::llround(rate * kRateUnit))});
  measuredOverNs_ = spanNs;
  if (spanNs >= kSettledNs) anchor_ = now;
}

void Timeline::startSegment(const Segment& segment) {
  if (older_.size() == kMostSegments) {
    // The oldest segments are merged. Only a span that has been open for hours needs them, and one line serves it.
    const Segment& last = older_[kMostSegments / 2];
    Segment& first = older_.front();
    if (last.ticks > first.ticks) {
      first.endTicks = last.ticks;
      first.nsPerTick =
          static_cast<uint64_t>((static_cast<__uint128_t>(last.ns - first.ns) << 32U) / (last.ticks - first.ticks));
    }
    older_.erase(older_.begin() + 1, older_.begin() + (kMostSegments / 2));
  }
  older_.push_back(newest_);
  newest_ = segment;
}

uint64_t Timeline::olderToNs(uint64_t ticks) const {
  for (const Segment& segment : std::views::reverse(older_)) {
    if (segment.holds(ticks)) return segment.toNs(ticks);
  }
  // It came before the capture began, or from a core whose counter is a little ahead.
  return ticks < newest_.ticks ? 0 : newest_.toNs(ticks);
}

}  // namespace framescope::session
