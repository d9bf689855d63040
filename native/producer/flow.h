#pragma once

#include <cstdint>

namespace framescope::producer {

// Whose code runs on a thread. JavaScript and the addon share this, so that JavaScript calls only when that changes.
struct Flow {
  // A callback has ended, and JavaScript has yet to say who is next.
  static constexpr double kUnsaid = -1;

  double running = 0;       // a span's handle, or 0
  double run = 0;           // it grows at each change
  uint32_t callback = 0;    // it grows at each of the event loop's callbacks
  uint32_t isFollowed = 0;  // JavaScript's hooks are on, and they count the callbacks
};

}  // namespace framescope::producer
