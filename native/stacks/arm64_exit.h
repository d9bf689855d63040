#pragma once

#include <cstdint>
#include <optional>

#include "stacks/memory.h"

// Stands in for the unwind tables that arm64 assembly lacks.
//
// On x64 a return address lies just below its caller's frame, so finding the one finds the other. On arm64 it may be
// in any register, or anywhere in the callee's frame, and a caller without a frame pointer can be left only from its
// exact stack pointer. But every instruction has four bytes. So the code is read forward, along any path to a `ret`,
// and what that path does to the registers and the stack says where both are.
namespace framescope::stacks {

// A value, in terms of the registers as they are where the reading began.
struct Origin {
  static constexpr uint8_t kFp = 29;
  static constexpr uint8_t kLink = 30;
  static constexpr uint8_t kSp = 31;
  static constexpr uint8_t kUnknown = 32;

  uint8_t base = kUnknown;
  bool isLoaded = false;  // it is the word at base + offset, and not that sum
  int64_t offset = 0;

  [[nodiscard]] bool isKnown() const { return base != kUnknown; }
  bool operator==(const Origin&) const = default;
};

// What the caller gets back.
struct Exit {
  Origin pc;
  Origin sp;
  Origin fp;
};

// Nothing if no path from this instruction was seen to return.
std::optional<Exit> findArm64Exit(Readable& memory, uint64_t pc);

}  // namespace framescope::stacks
