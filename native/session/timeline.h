#pragma once

#include <cstdint>
#include <vector>

#include "os/clock.h"

namespace framescope::session {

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
    return ticks >= newest_.ticks ? newest_.toNs(ticks) : olderToNs(ticks);
  }

  [[nodiscard]] uint64_t originNs() const { return origin_.ns; }
  [[nodiscard]] uint64_t latestTicks() const { return latest_.ticks; }
  [[nodiscard]] uint64_t latestNs() const { return toNs(latest_.ticks); }

 private:
  struct Segment {
    uint64_t ticks;
    uint64_t ns;
    uint64_t nsPerTick;  // times 2^32

    [[nodiscard]] uint64_t toNs(uint64_t at) const {
      return ns + static_cast<uint64_t>((static_cast<__uint128_t>(at - ticks) * nsPerTick) >> 32U);
    }
  };

  [[nodiscard]] uint64_t olderToNs(uint64_t ticks) const;

  ClockPair origin_;
  ClockPair latest_;
  uint64_t measuredOver_ = 0;
  Segment newest_{.ticks = 0, .ns = 0, .nsPerTick = 0};
  std::vector<Segment> older_;
};

}  // namespace framescope::session
