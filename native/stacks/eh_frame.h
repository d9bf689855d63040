#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stacks/memory.h"

// Reads the unwind tables that compilers leave in every library, stripped or not. They are DWARF's call frame
// information, with the changes of the Linux Standard Base. Only the entries that a sample needs are read.
namespace framescope::stacks {

// How to get from one instruction to its function's caller. The CFA is the stack pointer before the call.
struct Rule {
  enum class Base : uint8_t { kUnknown, kSp, kFp };

  Base base = Base::kUnknown;
  int64_t cfaOffset = 0;
  // From the CFA. Without one, the register still has the caller's value.
  std::optional<int64_t> fpOffset;
  std::optional<int64_t> returnOffset;
  bool isFpLost = false;
  bool isOutermost = false;
};

// The function around an address. Without a rule, it is the gap between two functions that have one.
struct Extent {
  uint64_t start = 0;
  uint64_t end = UINT64_MAX;
  std::optional<Rule> rule;
};

// `header` is the address of a library's .eh_frame_hdr. Damaged tables give no rule.
Extent findExtent(Readable& memory, uint64_t header, uint64_t address);

// The words of a .eh_frame_hdr that would lie at `header`, for the tables from `start` to `end`.
// A program that was linked statically has none of its own.
std::vector<int32_t> makeUnwindHeader(Readable& memory, uint64_t start, uint64_t end, uint64_t header);

}  // namespace framescope::stacks
