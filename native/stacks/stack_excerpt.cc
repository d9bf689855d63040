#include "stacks/stack_excerpt.h"

#include <ranges>
#include <vector>

namespace framescope::stacks {

uint32_t StackExcerpt::functionOf(const StackTable::Contents& from, uint32_t function) {
  const auto [known, isNew] = functions_.try_emplace(function, functions_.size());
  if (!isNew) return known->second;
  StackTable::Function& copy = additions_.functions.emplace_back(from.functions[function]);
  if (copy.module != 0) {
    const auto [module, isNewModule] = modules_.try_emplace(copy.module, modules_.size() + 1);
    if (isNewModule) additions_.modules.push_back(from.modules[copy.module - 1]);
    copy.module = module->second;
  }
  return known->second;
}

uint32_t StackExcerpt::numberOf(const StackTable::Contents& from, uint32_t stack) {
  std::vector<uint32_t> untaken;
  for (; !stacks_.contains(stack); stack = from.nodes[stack - 1].caller) untaken.push_back(stack);
  uint32_t number = stacks_[stack];
  for (const uint32_t inner : std::views::reverse(untaken)) {
    const StackTable::Node& node = from.nodes[inner - 1];
    additions_.nodes.push_back(
        {.caller = number, .function = functionOf(from, node.function), .isCallerGuessed = node.isCallerGuessed});
    number = static_cast<uint32_t>(stacks_.size());
    stacks_[inner] = number;
  }
  return number;
}

}  // namespace framescope::stacks
