#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "stacks/unwinder.h"

namespace framescope::stacks {

// Gives each stack a number. A stack is a function and the stack of its caller, so stacks share their outer parts.
class StackTable {
 public:
  static constexpr size_t kMostStacks = 1U << 18U;
  static constexpr size_t kMostFunctions = 1U << 16U;

  // V8's code has a name, and native code a module, counted from 1. Code of which nothing is known has neither.
  struct Function {
    std::string name;
    uint32_t module = 0;
    uint64_t offset = 0;
    uint64_t gapOffset = 0;
  };
  // Stacks count from 1, and 0 is the empty one.
  struct Node {
    uint32_t caller;
    uint32_t function;
    bool isCallerGuessed;
  };
  // In the order of their numbers.
  struct Contents {
    std::vector<Module> modules;
    std::vector<Function> functions;
    std::vector<Node> nodes;
  };

  StackTable() = default;
  explicit StackTable(Contents contents);

  // 0 if the stack is new and the table is full.
  uint32_t numberOf(const Walk& walk);
  [[nodiscard]] const Contents& contents() const { return contents_; }
  [[nodiscard]] bool isHalfFull() const {
    return 2 * contents_.nodes.size() > kMostStacks || 2 * contents_.functions.size() > kMostFunctions;
  }

 private:
  uint32_t moduleOf(const Module& module);
  std::optional<uint32_t> functionOf(const Frame& frame);

  std::map<std::string, uint32_t> modules_;  // by path and build id
  std::unordered_map<uint64_t, uint32_t> natives_;
  std::unordered_map<std::string, uint32_t> named_;
  std::unordered_map<uint64_t, uint32_t> nodes_;
  Contents contents_;
  const Module* lastModule_ = nullptr;  // within one walk
  uint32_t lastModuleNumber_ = 0;
};

}  // namespace framescope::stacks
