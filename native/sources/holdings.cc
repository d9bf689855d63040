#include "sources/holdings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "memory/malloc_hooks.h"
#include "memory/script_heaps.h"
#include "os/immortal.h"

namespace framescope::sources {

namespace {

constexpr size_t kMostHolders = 128;

uint32_t numberOfObjects(const memory::HeldObjects& objects, stacks::StackTable& table) {
  std::vector<stacks::Code> codes;
  codes.reserve(objects.functions.size());
  stacks::Walk walk;
  for (const std::string& name : objects.functions)
    walk.frames.push_back({.code = &codes.emplace_back(stacks::Code{.name = name})});
  return table.numberOf(walk);
}

}  // namespace

Holdings::Holdings() : allocations_(memory::Allocations::start()) {
  ++os::immortal<memory::ScriptHeaps>().objectSamplers();
  if (allocations_ == nullptr) problem_ = "another capture of this process samples them";
  if (allocations_ == nullptr || memory::hookMalloc()) return;
  problem_ = "the program's malloc was not found";
  std::exchange(allocations_, nullptr)->stop();
}

void Holdings::stop() {
  if (std::exchange(isStopped_, true)) return;
  --os::immortal<memory::ScriptHeaps>().objectSamplers();
  if (allocations_ == nullptr) return;
  std::exchange(allocations_, nullptr)->stop();
  // Unhooking is not worth its time when the process is ending.
  if (!isFrozen_) memory::unhookMalloc();
}

void Holdings::tick(stacks::Sampler& sampler) {
  if (allocations_ == nullptr || isFrozen_) return;
  memory::hookMalloc();
  collect(sampler);
}

void Holdings::collect(stacks::Sampler& sampler) {
  allocations_->collect([&](const auto& sample, const stacks::Snapshot& own, const auto* origin) {
    held_.push_back({.sample = sample,
                     .stack = sampler.numberOfHooked(own.registers, own.stack),
                     .origin = origin != nullptr ? sampler.numberOfHooked(origin->registers, origin->copy()) : 0});
  });
}

// A rise to a new height is written at once, since a kill may follow it. Other changes wait for a thorough round.
bool Holdings::isDue(const sinks::Round& round, uint64_t bytes) {
  const uint64_t notable = std::max<uint64_t>(writtenBytes_ / 20, uint64_t{4} << 20U);
  const bool hasChanged = std::max(bytes, writtenBytes_) - std::min(bytes, writtenBytes_) >= notable;
  const bool isFirstOfPart = std::exchange(isPartNew_, round.endsPart);
  return round.isLast() || isFirstOfPart || (hasChanged && (round.isThorough || bytes > mostWrittenBytes_));
}

std::string Holdings::describe(const sinks::Round& round, stacks::Sampler& sampler, const Renumber& numberInFile) {
  if (allocations_ != nullptr && !isFrozen_) {
    collect(sampler);
    std::erase_if(held_, [](const Held& held) { return !memory::Allocations::isAlive(held.sample); });
    allocations_->pace(held_.size());
  }
  auto& heaps = os::immortal<memory::ScriptHeaps>();
  const auto addSample = [](uint64_t sum, const Held& held) { return sum + held.sample.bytes; };
  const uint64_t bytes = std::accumulate(held_.begin(), held_.end(), heaps.objectBytes(), addSample);
  if (!isDue(round, bytes)) return "";
  writtenBytes_ = bytes;
  mostWrittenBytes_ = std::max(mostWrittenBytes_, bytes);

  using Holder = std::tuple<sinks::HoldingKind, uint32_t, uint32_t>;
  std::map<Holder, uint64_t> sums;
  for (const Held& held : held_) sums[{sinks::HoldingKind::kBlocks, held.stack, held.origin}] += held.sample.bytes;
  for (const memory::HeldObjects& objects : heaps.objects())
    sums[{sinks::HoldingKind::kObjects, numberOfObjects(objects, sampler.table()), 0}] += objects.bytes;
  std::vector<std::pair<Holder, uint64_t>> ranked(sums.begin(), sums.end());
  std::ranges::sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  // The smallest are summed without their stacks.
  sums.clear();
  for (size_t rank = 0; const auto& [holder, sum] : ranked)
    sums[rank++ < kMostHolders ? holder : Holder(std::get<0>(holder), 0, 0)] += sum;

  std::string payload;
  sinks::appendVarints(payload, {sums.size()});
  for (const auto& [holder, sum] : sums) {
    const auto& [kind, stack, origin] = holder;
    sinks::appendVarints(payload, {static_cast<uint64_t>(kind), numberInFile(stack), numberInFile(origin), sum / 1024});
  }
  return payload;
}

void Holdings::renumberStacks(const Renumber& renumber) {
  for (Held& held : held_) {
    held.stack = renumber(held.stack);
    held.origin = renumber(held.origin);
  }
}

}  // namespace framescope::sources
