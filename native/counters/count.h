#pragma once

#include <cstdint>

// An event's result for one call, packed into one word. Recordings hold the same numbers.
namespace framescope::counters::count {

constexpr uint64_t kDidNotRun = 0;
constexpr uint64_t kUnread = 1;
constexpr uint64_t kThinned = 2;

constexpr uint64_t of(uint64_t value, bool estimated) { return ((value + 2) << 1U) | (estimated ? 1U : 0U); }

constexpr bool isMissing(uint64_t packed) { return packed < of(0, false); }
constexpr bool isEstimate(uint64_t packed) { return (packed & 1U) != 0; }
constexpr uint64_t value(uint64_t packed) { return (packed >> 1U) - 2; }

}  // namespace framescope::counters::count
