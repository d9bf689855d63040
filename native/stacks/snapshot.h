#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "stacks/machine.h"

namespace framescope::stacks {

// lib/protocol/format.ts has the same numbers.
enum class ThreadState : uint8_t { kUser, kKernel, kAsleep };

// A copy of a stack, from its stack pointer up. It may wrap around the end of a ring.
struct StackCopy {
  std::span<const uint8_t> ring;
  size_t first = 0;
  size_t size = 0;

  static StackCopy of(std::span<const uint8_t> bytes) { return {.ring = bytes, .first = 0, .size = bytes.size()}; }

  [[nodiscard]] std::optional<uint64_t> wordAt(uint64_t offset) const {
    uint64_t word = 0;
    if (offset % sizeof word != 0 || offset >= size || size - offset < sizeof word) return std::nullopt;
    const size_t at = first + offset;
    std::memcpy(&word, &ring[at < ring.size() ? at : at - ring.size()], sizeof word);
    return word;
  }
};

// One thread at one moment, before it is unwound.
struct Snapshot {
  pid_t tid = 0;
  uint64_t timeNs = 0;  // CLOCK_MONOTONIC
  uint64_t cpuNs = 0;   // a running total of the thread's CPU time
  ThreadState state = ThreadState::kUser;
  bool isFromTimer = false;
  Registers registers;
  StackCopy stack;
};

}  // namespace framescope::stacks
