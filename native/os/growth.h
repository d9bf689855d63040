#pragma once

#include <algorithm>
#include <cstdint>

namespace framescope::os {

// A difference that stops at 0. Two counters' difference, or a total minus our own thread's, can dip by a few counts.
inline uint64_t growth(uint64_t before, uint64_t after) {
  return static_cast<uint64_t>(std::max<int64_t>(static_cast<int64_t>(after - before), 0));
}

}  // namespace framescope::os
