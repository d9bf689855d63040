#include "sources/sample_history.h"

#include <algorithm>
#include <utility>

namespace framescope::sources {

namespace {

// About 3 MB, and at the default frequency 11 minutes of one busy thread.
constexpr size_t kMostHeldSamples = 1U << 16U;

}  // namespace

// Returns the pool thread whose job a sample counts for, or 0. A pool thread works for its own job. Nothing tells which
// job a library's thread works for, so the library's open jobs take turns.
pid_t SampleHistory::shareOut(const stacks::Sample& sample, const os::Library* library, const Shifts& shifts) {
  std::vector<pid_t> open;
  for (const auto& shift : shifts) {
    if (sample.timeNs < shift.fromNs || sample.timeNs >= shift.untilNs) continue;
    if (shift.tid == sample.tid) return sample.tid;
    if (shift.library->includes(library)) open.push_back(shift.tid);
  }
  return open.empty() ? 0 : open[sharedOut_++ % open.size()];
}

void SampleHistory::add(stacks::Sample sample, uint64_t originNs, const os::Library* library, const Shifts& shifts) {
  const pid_t worksFor = library != nullptr && !sample.isOfScript ? shareOut(sample, library, shifts) : 0;
  const uint64_t earliestNs = held_.empty() ? 0 : held_.back().sample.timeNs;
  sample.timeNs = std::max(sample.timeNs, originNs + earliestNs) - originNs;
  held_.push_back({.sample = sample, .library = library, .worksFor = worksFor});
  quietUntilNs_ = 0;
}

bool SampleHistory::reaches(const Claim& claim, const Claimant& claimant, const Held& held) {
  if (held.claimant == claimant.serial) return false;
  if (claim.reach != Reach::kLibrary)
    return held.sample.tid == claim.tid || (claim.reach == Reach::kJob && held.worksFor == claim.tid);
  // Spans that wait side by side do not each get the same sample.
  return !held.sample.isOfScript && held.worksFor == 0 && (held.spanScopes & claimant.spanScope) == 0 &&
         claim.library->includes(held.library);
}

unsigned SampleHistory::take(Held& held, const Claim& claim, const Claimant& claimant) {
  unsigned flags = claimant.mayOwn && !std::exchange(held.isOwned, true) ? 0 : sinks::kIsRepeat;
  if (held.sample.tid != claim.tid) flags |= sinks::kIsShared;
  if (claim.reach == Reach::kStall && held.isInFrame) flags |= sinks::kIsInFrame;
  if ((held.spanScopes & claimant.spanScope) != 0) flags |= sinks::kIsInOtherSpan;
  held.claimant = claimant.serial;
  held.spanScopes |= claimant.spanScope;
  held.isInFrame |= claim.reach == Reach::kThread;
  return flags;
}

const os::Library* SampleHistory::gather(Profile& into, const Claim& claim, const Claimant& claimant) {
  if (claim.fromNs >= quietFromNs_ && claim.toNs <= quietUntilNs_) return nullptr;
  auto held = std::ranges::partition_point(held_, [&](const Held& each) { return each.sample.timeNs < claim.fromNs; });
  uint64_t accountedUntilNs = claim.fromNs;
  const os::Library* entered = nullptr;
  for (; held != held_.end() && held->sample.timeNs < claim.toNs; ++held) {
    if (!reaches(claim, claimant, *held)) continue;
    stacks::Sample sample = held->sample;
    if (claimant.isAlone && sample.state == stacks::ThreadState::kAsleep)
      sample.weightNs = std::min(sample.weightNs, sample.timeNs - accountedUntilNs);
    if (sample.tid == claim.tid) accountedUntilNs = std::min(sample.timeNs, accountedUntilNs + sample.weightNs);
    if (sample.tid == claim.tid && held->library != nullptr) entered = held->library;
    into.add(sample, take(*held, claim, claimant));
  }
  quietFromNs_ = claim.toNs;
  quietUntilNs_ = held == held_.end() ? UINT64_MAX : held->sample.timeNs;
  return entered;
}

void SampleHistory::expire(Profile& outside, uint64_t untilNs) {
  const size_t surplus = held_.size() - std::min(held_.size(), kMostHeldSamples);
  for (; expired_ < held_.size() && (expired_ < surplus || held_[expired_].sample.timeNs < untilNs); ++expired_) {
    if (!std::exchange(held_[expired_].isOwned, true)) outside.add(held_[expired_].sample, 0);
  }
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(surplus));
  expired_ -= surplus;
}

}  // namespace framescope::sources
