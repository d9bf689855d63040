#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "stacks/stack_table.h"

namespace framescope::stacks {

// Some stacks of a table, numbered afresh. So a file defines only those that it uses.
class StackExcerpt {
 public:
  // Takes a stack of `from`, which is the same table each time, and returns its number here.
  uint32_t numberOf(const StackTable::Contents& from, uint32_t stack);
  // What has been taken since the last call.
  StackTable::Contents takeAdditions() { return std::exchange(additions_, {}); }

 private:
  uint32_t functionOf(const StackTable::Contents& from, uint32_t function);

  std::unordered_map<uint32_t, uint32_t> modules_;
  std::unordered_map<uint32_t, uint32_t> functions_;
  std::unordered_map<uint32_t, uint32_t> stacks_{{0, 0}};
  StackTable::Contents additions_;
};

}  // namespace framescope::stacks
