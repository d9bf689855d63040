#include "capture/timeline.h"

namespace framescope::capture {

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

void Timeline::advance(ClockPair now) {
  if (now.ticks <= latest_.ticks) return;
  const uint64_t span = now.ticks - origin_.ticks;
  if (span / 2 >= measuredOver_) {
    const double nsPerTick = static_cast<double>(now.ns - origin_.ns) / static_cast<double>(span);
    segments_.push_back({.ticks = latest_.ticks, .ns = latestNs(), .nsPerTick = nsPerTick});
    measuredOver_ = span;
  }
  latest_ = now;
}

}  // namespace framescope::capture
