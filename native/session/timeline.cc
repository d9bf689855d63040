#include "session/timeline.h"

namespace framescope::session {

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
    const auto nsPerTick = static_cast<uint64_t>((static_cast<__uint128_t>(now.ns - origin_.ns) << 32U) / span);
    older_.push_back(newest_);
    newest_ = {.ticks = latest_.ticks, .ns = latestNs(), .nsPerTick = nsPerTick};
    measuredOver_ = span;
  }
  latest_ = now;
}

uint64_t Timeline::olderToNs(uint64_t ticks) const {
  // The first segment starts at tick 0, and gives 0 for all that came before the capture.
  auto segment = older_.rbegin();
  while (ticks < segment->ticks) ++segment;
  return segment->toNs(ticks);
}

}  // namespace framescope::session
