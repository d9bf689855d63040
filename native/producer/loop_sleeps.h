#pragma once

#include <atomic>
#include <cstdint>

namespace framescope::producer {

// How long the main thread's event loop has slept, by what ended each sleep. Only that thread adds to them.
struct LoopSleeps {
  std::atomic<uint64_t> untilTimerNs = 0;
  // Until a socket, a pipe, a child, a job or a message was ready.
  std::atomic<uint64_t> untilInputNs = 0;
};

}  // namespace framescope::producer
