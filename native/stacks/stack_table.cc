#include "stacks/stack_table.h"

#include <ranges>

namespace framescope::stacks {

uint32_t StackTable::moduleOf(const Module& module) {
  if (std::exchange(lastModule_, &module) == &module) return lastModuleNumber_;
  const auto [entry, isNew] = modules_.try_emplace(module.buildId + module.path, modules_.size() + 1);
  if (isNew) additions_.modules.push_back(module);
  return lastModuleNumber_ = entry->second;
}

std::optional<uint32_t> StackTable::functionOf(const Frame& frame) {
  const auto find = [&](auto& known, const auto& key, const auto& describe) -> std::optional<uint32_t> {
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const size_t count = natives_.size() + named_.size();
    if (count == kMostFunctions) return std::nullopt;
    additions_.functions.push_back(describe());
    return known[key] = static_cast<uint32_t>(count);
  };
  if (frame.code != nullptr) return find(named_, frame.code->name, [&] { return Function{.name = frame.code->name}; });
  const uint32_t module = frame.module != nullptr ? moduleOf(*frame.module) : 0;
  return find(natives_, (uint64_t{module} << 40U) ^ frame.offset, [&] {
    return Function{.name = "", .module = module, .offset = frame.offset, .gapOffset = frame.gapOffset};
  });
}

uint32_t StackTable::numberOf(const Walk& walk) {
  lastModule_ = nullptr;
  uint32_t stack = 0;
  // The outermost frame of a walk that was cut has a caller too, of which nothing is known.
  bool isCallerGuessed = walk.isCut;
  for (const Frame& frame : std::views::reverse(walk.frames)) {
    const auto function = functionOf(frame);
    if (!function) return 0;
    const uint64_t key = (uint64_t{stack} << 32U) | (*function << 1U) | (isCallerGuessed ? 1U : 0U);
    if (nodes_.size() == kMostStacks && !nodes_.contains(key)) return 0;
    const auto [node, isNew] = nodes_.try_emplace(key, nodes_.size() + 1);
    if (isNew) additions_.nodes.push_back({.caller = stack, .function = *function, .isCallerGuessed = isCallerGuessed});
    stack = node->second;
    isCallerGuessed = frame.isGuess;
  }
  return stack;
}

}  // namespace framescope::stacks
