#include "os/clock.h"

#include "os/file.h"

namespace framescope::os {

std::optional<uint64_t> readClock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return toNs(time);
}

uint64_t monotonicNs() { return readClock(CLOCK_MONOTONIC).value_or(0); }

bool hasInvariantCounter() {
  // The kernel has tested the counter, and keeps time by it only if it passed.
  static const bool invariant = [] {
    const auto source = readLine("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    return source == "tsc" || source == "arch_sys_counter";
  }();
  return invariant;
}

}  // namespace framescope::os
