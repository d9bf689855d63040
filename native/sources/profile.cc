#include "sources/profile.h"

#include <utility>

#include "sinks/json.h"
#include "stacks/code_names.h"

namespace framescope::sources {

namespace {

constexpr unsigned kFlagBits = 6;

}  // namespace

void Profile::add(const stacks::Sample& sample, unsigned flags) {
  const uint32_t stackAndFlags = (sample.stack << kFlagBits) | flags | static_cast<unsigned>(sample.state);
  Weight& weight = entries_[(uint64_t{sample.thread} << 32U) | stackAndFlags];
  times_.include({.firstNs = sample.timeNs, .lastNs = sample.timeNs});
  ++weight.samples;
  weight.ns += sample.weightNs;
}

void Profile::writeTotals(ProfileBlock& block, sinks::ProfileKind kind, uint32_t series) {
  if (calls_ == 0 && entries_.empty()) return;
  const auto [firstNs, lastNs] = std::exchange(times_, {});
  sinks::appendVarints(block.bytes,
                       {static_cast<uint64_t>(kind), series, std::exchange(calls_, 0), firstNs, lastNs - firstNs});
  writeEntries(block);
}

void Profile::writeCall(ProfileBlock& block, sinks::ProfileKind kind, uint32_t series, const ProfiledCall& call) {
  const std::string key = sinks::keyText(call.key, call.index);
  sinks::appendVarints(block.bytes,
                       {static_cast<uint64_t>(kind), series, call.index, call.startNs, call.elapsedNs, key.size()});
  block.bytes += key;
  writeEntries(block);
}

void Profile::writeEntries(ProfileBlock& block) {
  sinks::appendVarints(block.bytes, {entries_.size()});
  for (const auto& [key, weight] : std::exchange(entries_, {})) {
    const uint32_t stack = block.numberInFile(static_cast<uint32_t>(key) >> kFlagBits);
    const uint64_t stackAndFlags = (stack << kFlagBits) | (key % (1U << kFlagBits));
    sinks::appendVarints(block.bytes, {key >> 32U, stackAndFlags, weight.samples, (weight.ns + 500) / 1000});
  }
}

std::string describeStacks(const stacks::StackTable::Contents& additions) {
  std::vector<std::string> modules;
  std::vector<std::string> functions;
  std::vector<std::string> nodes;
  modules.reserve(additions.modules.size());
  functions.reserve(additions.functions.size());
  for (const stacks::Module& module : additions.modules) {
    modules.push_back(sinks::JsonObject()
                          .text("path", module.path)
                          .text("buildId", module.buildId)
                          .flag("holdsV8", module.holdsV8)
                          .str());
  }
  for (const auto& [name, module, offset, gapOffset] : additions.functions) {
    functions.push_back(
        name.empty() ? sinks::jsonList({std::to_string(module), std::to_string(offset), std::to_string(gapOffset)})
                     : sinks::jsonText(stacks::nameWithoutSource(name)));
  }
  for (const auto& [caller, function, isCallerGuessed] : additions.nodes) {
    nodes.push_back(std::to_string(caller));
    nodes.push_back(std::to_string((2 * function) + (isCallerGuessed ? 1 : 0)));
  }
  return sinks::JsonObject()
      .text("type", "stacks")
      .list("modules", modules)
      .list("functions", functions)
      .list("stacks", nodes)
      .str();
}

}  // namespace framescope::sources
