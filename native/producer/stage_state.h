#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace framescope::producer {

// The numbers are those of lib/protocol/stage-states.ts.
constexpr size_t kStageStates = 3;
// The time after a wait, of a stage that only has waits. It counts as busy once another wait follows.
constexpr uint64_t kBetweenWaits = 3;
constexpr uint64_t kInactive = 4;

// The interval that a stage is in on one thread. The capture takes from it as it grows, so that a
// stage which is stuck is still seen. State and start share a word, so no tick is taken twice.
class OpenInterval {
 public:
  struct Taken {
    uint64_t state;
    uint64_t start;
    uint64_t end;
  };

  // The stage's side. Tick 0 stands for the capture's start.
  Taken enter(uint64_t state, uint64_t now) {
    uint64_t word = word_.load(std::memory_order_relaxed);
    while (!word_.compare_exchange_weak(word, upTo(word, now).end | state, std::memory_order_relaxed)) {
    }
    return upTo(word, now);
  }

  // The capture's side.
  std::optional<Taken> take(uint64_t now) {
    uint64_t word = word_.load(std::memory_order_relaxed);
    const Taken taken = upTo(word, now);
    if (taken.state >= kStageStates || taken.end == taken.start) return std::nullopt;
    if (!word_.compare_exchange_strong(word, taken.end | taken.state, std::memory_order_relaxed)) return std::nullopt;
    return taken;
  }

 private:
  static constexpr uint64_t kStateBits = 7;

  static Taken upTo(uint64_t word, uint64_t now) {
    const uint64_t start = word & ~kStateBits;
    return {.state = word & kStateBits, .start = start, .end = std::max(start, now & ~kStateBits)};
  }

  std::atomic<uint64_t> word_ = kInactive;
};

}  // namespace framescope::producer
