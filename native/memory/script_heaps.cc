#include "memory/script_heaps.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "os/clock.h"
#include "os/growth.h"

namespace framescope::memory {

void ScriptHeaps::join(pid_t tid, std::function<void()> interrupt) {
  const std::scoped_lock lock(mutex_);
  heaps_[tid] = {};
  heaps_[tid].interrupt = std::move(interrupt);
}

void ScriptHeaps::publish(pid_t tid, const HeapFigures& figures, bool followsFullCollection) {
  const std::scoped_lock lock(mutex_);
  Heap& heap = heaps_[tid];
  heap.figures = figures;
  heap.publishedAtNs = os::monotonicNs();
  // V8 frees dead Buffers a little after a collection, so what it kept is the least that is seen until the next one.
  // The previous collection's figures stand until that sweep has had time.
  constexpr uint64_t kSweepNs = 5'000'000;
  Kept& kept = heap.latest;
  if (followsFullCollection) heap.settled = std::exchange(kept, {.collectedAtNs = heap.publishedAtNs});
  kept.buffers = kept.heap == 0 ? figures.external : std::min(kept.buffers, figures.external);
  kept.heap = kept.heap == 0 ? figures.used : std::min(kept.heap, figures.used);
  if (heap.publishedAtNs - kept.collectedAtNs >= kSweepNs) heap.settled = kept;
  ++version_;
  if (std::exchange(heap.isAsked, false)) answered_.notify_all();
}

void ScriptHeaps::publishArrayBuffers(pid_t tid, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  Heap& heap = heaps_[tid];
  const uint64_t external = heap.figures.value_or(HeapFigures()).external;
  heap.arrayBuffers = bytes;
  heap.sharedBuffers = os::growth(external, bytes);
  heap.foreignBuffers = os::growth(bytes, external);
}

void ScriptHeaps::publishObjects(pid_t tid, std::vector<HeldObjects> objects) {
  const std::scoped_lock lock(mutex_);
  heaps_[tid].objects = std::move(objects);
}

void ScriptHeaps::leave(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  heaps_[tid].interrupt = nullptr;
  if (tid == getpid()) return;
  // If the largest keeper leaves, the others' past collections no longer show what the process kept.
  if (largestKeeper() == &heaps_[tid]) keeperLeftAtNs_ = os::monotonicNs();
  heaps_.erase(tid);
}

const ScriptHeaps::Heap* ScriptHeaps::largestKeeper() const {
  const auto keptOf = [](const auto& entry) {
    const Kept& kept = entry.second.settled;
    return kept.collectedAtNs == 0 ? 0 : kept.heap + kept.buffers;
  };
  return heaps_.empty() ? nullptr : &std::ranges::max_element(heaps_, {}, keptOf)->second;
}

void ScriptHeaps::refresh() {
  constexpr uint64_t kFreshNs = 2'000'000;
  constexpr std::chrono::microseconds kPatience(500);
  std::unique_lock lock(mutex_);
  std::vector<pid_t> asked;
  for (auto& [tid, heap] : heaps_) {
    if (!heap.interrupt || os::monotonicNs() - heap.publishedAtNs < kFreshNs || std::exchange(heap.isAsked, true))
      continue;
    heap.interrupt();
    asked.push_back(tid);
  }
  // A thread that sleeps does not answer, and its heap does not change either.
  answered_.wait_for(lock, kPatience, [&] {
    return std::ranges::none_of(asked, [&](pid_t tid) { return heaps_.contains(tid) && heaps_[tid].isAsked; });
  });
}

std::optional<ScriptHeaps::Totals> ScriptHeaps::totals() {
  const std::scoped_lock lock(mutex_);
  Totals all;
  for (const auto& [tid, heap] : heaps_) {
    if (!heap.figures) continue;
    const auto& [total, resident, used, limit, external] = *heap.figures;
    all.figures.total += total;
    all.figures.used += used;
    all.figures.external += external;
    all.claims.heap += resident;
    all.claims.buffers += external + heap.sharedBuffers;
    all.claims.foreignBuffers += heap.foreignBuffers;
    all.arrayBuffers += heap.arrayBuffers;
    all.keptHeap += heap.settled.heap;
    all.keptBuffers += heap.settled.buffers + heap.sharedBuffers;
    all.heapRoom = std::min(all.heapRoom, os::growth(heap.settled.heap, limit));
    all.version = version_;
  }
  const Heap* const keeper = largestKeeper();
  if (keeper != nullptr && keeper->settled.collectedAtNs > keeperLeftAtNs_)
    all.collectedAtNs = keeper->settled.collectedAtNs;
  return all.version == 0 ? std::nullopt : std::optional(all);
}

std::vector<HeldObjects> ScriptHeaps::objects() {
  const std::scoped_lock lock(mutex_);
  std::vector<HeldObjects> all;
  for (const auto& [tid, heap] : heaps_) all.insert(all.end(), heap.objects.begin(), heap.objects.end());
  return all;
}

uint64_t ScriptHeaps::objectBytes() {
  const std::scoped_lock lock(mutex_);
  uint64_t bytes = 0;
  for (const auto& [tid, heap] : heaps_) {
    for (const HeldObjects& objects : heap.objects) bytes += objects.bytes;
  }
  return bytes;
}

}  // namespace framescope::memory
