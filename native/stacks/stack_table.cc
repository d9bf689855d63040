#include "stacks/stack_table.h"

#include <ranges>
#include <utility>

namespace framescope::stacks {

namespace {

uint64_t nativeKey(uint32_t module, uint64_t offset) { return (uint64_t{module} << 40U) ^ offset; }

uint64_t nodeKey(const StackTable::Node& node) {
  return (uint64_t{node.caller} << 32U) | (node.function << 1U) | (node.isCallerGuessed ? 1U : 0U);
}

}  // namespace

StackTable::StackTable(Contents contents) : contents_(std::move(contents)) {
  for (const Module& module : contents_.modules) modules_.emplace(module.buildId + module.path, modules_.size() + 1);
  for (uint32_t number = 0; const Function& function : contents_.functions)
    (function.name.empty() ? natives_[nativeKey(function.module, function.offset)] : named_[function.name]) = number++;
  for (const Node& node : contents_.nodes) nodes_.emplace(nodeKey(node), nodes_.size() + 1);
}

uint32_t StackTable::moduleOf(const Module& module) {
  if (std::exchange(lastModule_, &module) == &module) return lastModuleNumber_;
  const auto [entry, isNew] = modules_.try_emplace(module.buildId + module.path, modules_.size() + 1);
  if (isNew) contents_.modules.push_back(module);
  return lastModuleNumber_ = entry->second;
}

std::optional<uint32_t> StackTable::functionOf(const Frame& frame) {
  const auto find = [&](auto& known, const auto& key, const auto& describe) -> std::optional<uint32_t> {
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const size_t count = contents_.functions.size();
    if (count == kMostFunctions) return std::nullopt;
    contents_.functions.push_back(describe());
    return known[key] = static_cast<uint32_t>(count);
  };
  if (frame.code != nullptr) return find(named_, frame.code->name, [&] { return Function{.name = frame.code->name}; });
  const uint32_t module = frame.module != nullptr ? moduleOf(*frame.module) : 0;
  return find(natives_, nativeKey(module, frame.offset), [&] {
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
    const Node step{.caller = stack, .function = *function, .isCallerGuessed = isCallerGuessed};
    const uint64_t key = nodeKey(step);
    if (nodes_.size() == kMostStacks && !nodes_.contains(key)) return 0;
    const auto [node, isNew] = nodes_.try_emplace(key, nodes_.size() + 1);
    if (isNew) contents_.nodes.push_back(step);
    stack = node->second;
    isCallerGuessed = frame.isGuess;
  }
  return stack;
}

}  // namespace framescope::stacks
