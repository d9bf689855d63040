#pragma once

#include <algorithm>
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
// The tick rate is measured against CLOCK_MONOTONIC, and is steered so that the timeline keeps to that clock,
// as other processes' do. A new rate applies only to later ticks, so that a tick always gives the same time and
// nested calls stay nested.
//
// The counter can jump against the clock, when the machine is suspended or migrated. The ticks just before a jump
// are then counted forwards from the pair before it, and those after it backwards from the next.
class Timeline {
 public:
  explicit Timeline(ClockPair origin) : originNs_(origin.ns), latest_(origin), anchor_(origin) {
    newest_.ticks = newest_.endTicks = origin.ticks;
  }

  // Call before converting ticks later than the previous pair. Returns by how many nanoseconds the counter has
  // jumped since then, or 0.
  int64_t advance(ClockPair now);

  [[nodiscard]] uint64_t toNs(uint64_t ticks) const {
    return newest_.holds(ticks) ? newest_.toNs(ticks) : olderToNs(ticks);
  }

  [[nodiscard]] uint64_t originNs() const { return originNs_; }
  [[nodiscard]] uint64_t latestTicks() const { return latest_.ticks; }
  [[nodiscard]] uint64_t latestNs() const { return newest_.toNs(latest_.ticks); }
  // The latest rate, times 2^32.
  [[nodiscard]] uint64_t nsPerTick() const { return newest_.nsPerTick; }
  [[nodiscard]] uint64_t ticksAgo(uint64_t ns) const {
    return latest_.ticks - std::min(latest_.ticks, (ns << 32U) / std::max<uint64_t>(newest_.nsPerTick, 1));
  }

 private:
  struct Segment {
    uint64_t ticks = 0;
    uint64_t endTicks = 0;
    uint64_t ns = 0;
    uint64_t nsPerTick = 0;  // times 2^32

    [[nodiscard]] bool holds(uint64_t at) const { return at - ticks <= endTicks - ticks; }
    [[nodiscard]] uint64_t toNs(uint64_t at) const {
      return ns + static_cast<uint64_t>((static_cast<__uint128_t>(at - ticks) * nsPerTick) >> 32U);
    }
  };

  [[nodiscard]] uint64_t olderToNs(uint64_t ticks) const;
  [[nodiscard]] int64_t jumpUntil(ClockPair now) const;
  void bridgeJump(ClockPair now);
  void steer(ClockPair now);
  void startSegment(const Segment& segment);

  uint64_t originNs_;
  ClockPair latest_;
  ClockPair anchor_;  // the rate is measured from here
  uint64_t measuredOverNs_ = 0;
  double jumpTicksPerNs_ = 0;  // in the last round, if that had a jump
  Segment newest_;
  std::vector<Segment> older_;
};

}  // namespace framescope::session
