#pragma once

#include <algorithm>
#include <cstdint>

#include "counters/usage.h"
#include "os/clock.h"

namespace framescope::counters {

// The calling thread's CPU time, mostly without asking the kernel.
//
// A thread that kept its CPU ran all the time, so its CPU time is the last true reading plus the time since. Only a
// hypervisor can take time without a switch. So a stretch that is long enough to afford it gets a true reading, and
// no reading rests on a very old one.
class ThreadClock {
 public:
  static constexpr uint64_t kLongNs = 1'000'000;
  static constexpr uint64_t kOldNs = 4'000'000;

  // The words of one reading. `stamp` is any number that changes at a context switch.
  struct Reading {
    uint64_t cpuNs;
    uint64_t atNs;
    uint64_t resumedNs;  // when the program went on
    uint64_t stamp;
    uint64_t ownNs;  // of `cpuNs`, what the reading itself spent after `atNs`
  };

  // Whether the CPU time can be inferred without asking the kernel. `stamp` must have been taken after `nowNs`.
  // `sinceNs` is when the call began, or else the last reading's time.
  [[nodiscard]] bool knows(uint64_t nowNs, uint64_t stamp, uint64_t sinceNs) const {
    return stamp == anchor_.stamp && nowNs - sinceNs < kLongNs && nowNs - anchor_.atNs < kOldNs;
  }
  [[nodiscard]] uint64_t cpuNsAt(uint64_t nowNs) const { return anchor_.cpuNs + (nowNs - anchor_.atNs); }
  void anchor(const Reading& measured) { anchor_ = measured; }

  static uint64_t between(const Reading& before, const Reading& after) {
    const uint64_t passedNs = after.atNs - before.resumedNs;
    if (before.stamp == after.stamp && passedNs < kLongNs) return passedNs;
    return std::min(passedNs, growth(before.cpuNs, after.cpuNs - after.ownNs));
  }

 private:
  Reading anchor_{};
};

}  // namespace framescope::counters
