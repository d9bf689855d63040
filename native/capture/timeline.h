#pragma once

#include <cstdint>
#include <vector>

#include "os/clock.h"

namespace framescope::capture {

struct ClockPair {
  uint64_t ticks;
  uint64_t ns;  // CLOCK_MONOTONIC

  static ClockPair take(const os::TickClock& clock);
};

// Turns ticks into nanoseconds since the capture began.
//
// The tick rate is measured against CLOCK_MONOTONIC, and gets better as the capture gets longer.
// A better rate applies only to later ticks, so that a tick always gives the same time and nested
// calls stay nested.
class Timeline {
 public:
  explicit Timeline(ClockPair origin) : origin_(origin), latest_(origin) {}

  // Call before converting ticks later than the previous pair.
  void advance(ClockPair now);

  [[nodiscard]] uint64_t toNs(uint64_t ticks) const {
    auto segment = segments_.rbegin();
    while (segment != segments_.rend() && ticks < segment->ticks) ++segment;
    if (segment == segments_.rend()) return 0;
    const auto since = static_cast<double>(static_cast<int64_t>(ticks - segment->ticks));
    return segment->ns + static_cast<uint64_t>(static_cast<int64_t>(since * segment->nsPerTick));
  }

  [[nodiscard]] uint64_t originNs() const { return origin_.ns; }
  [[nodiscard]] uint64_t latestNs() const { return toNs(latest_.ticks); }

 private:
  struct Segment {
    uint64_t ticks;
    uint64_t ns;
    double nsPerTick;
  };

  ClockPair origin_;
  ClockPair latest_;
  uint64_t measuredOver_ = 0;
  std::vector<Segment> segments_;
};

}  // namespace framescope::capture
