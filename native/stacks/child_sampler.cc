#include "stacks/child_sampler.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "stacks/child_address_space.h"

namespace framescope::stacks {

namespace {

// A child's libraries are listed again at least this often, since one may replace another. It can take a millisecond.
constexpr uint64_t kLongestRefreshGapNs = 10'000'000'000;
// A sample outside all libraries also prompts a listing. A JIT makes many such, so the gap grows with the child's age.
constexpr uint64_t kAgePerRefreshGap = 4;

}  // namespace

ChildSampler::ChildSampler(pid_t pid, uint64_t periodNs)
    : pid_(pid),
      periodNs_(periodNs),
      unwinder_(std::make_unique<ChildAddressSpace>(pid)),
      startedAtNs_(os::monotonicNs()) {}

bool ChildSampler::attach(pid_t tid, uint32_t number) {
  using Room = PerfProbe::Room;
  auto probe = PerfProbe::open(tid, periodNs_, tid == pid_ ? Room::kChildsSmall : Room::kSmall);
  if (!probe) probe = PerfProbe::open(tid, periodNs_, Room::kChildsTiny);
  if (!probe) return false;
  probe->closeDescriptor();
  threads_[tid] = {.probe = std::move(probe), .number = number};
  // The child may have ended by the time that its first samples are collected.
  if (refreshedAtNs_ == 0) catchUpWithLibraries();
  return true;
}

void ChildSampler::catchUpWithLibraries() {
  refreshedAtNs_ = os::monotonicNs();
  unwinder_.refresh();
}

void ChildSampler::collect(StackTable& table, std::vector<Sample>& samples, Sampler::Counts& counts) {
  snapshots_.clear();
  for (const auto& [tid, thread] : threads_) {
    counts.lost += thread.probe->take(snapshots_);
    counts.isKernelHidden |= !thread.probe->seesKernel();
  }
  const uint64_t nowNs = os::monotonicNs();
  const uint64_t gapNs = nowNs - refreshedAtNs_;
  const bool isGapOver = gapNs >= (nowNs - startedAtNs_) / kAgePerRefreshGap;
  const auto needsRefresh = [&](const Snapshot& snapshot) {
    return gapNs >= kLongestRefreshGapNs || (isGapOver && unwinder_.memory().holding(snapshot.registers.pc) == nullptr);
  };
  if (std::ranges::any_of(snapshots_, needsRefresh)) catchUpWithLibraries();
  for (const Snapshot& snapshot : snapshots_) {
    Thread& thread = threads_.at(snapshot.tid);
    const uint64_t ranNs = snapshot.cpuNs - std::exchange(thread.cpuNs, snapshot.cpuNs);
    const uint32_t stack = table.numberOf(unwinder_.walk(snapshot.registers, snapshot.stack));
    if (stack == 0) {
      ++counts.lost;
      continue;
    }
    samples.push_back({.timeNs = snapshot.timeNs,
                       .weightNs = std::min(ranNs, periodNs_),
                       .thread = thread.number,
                       .tid = snapshot.tid,
                       .stack = stack,
                       .state = snapshot.state,
                       .isOfScript = false});
  }
  for (const auto& [tid, thread] : threads_) thread.probe->release();
}

}  // namespace framescope::stacks
