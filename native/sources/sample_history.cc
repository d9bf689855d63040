#include "sources/sample_history.h"

#include <algorithm>
#include <utility>

namespace framescope::sources {

namespace {

// About 3 MB, and at the default frequency 11 minutes of one busy thread.
constexpr size_t kMostHeldSamples = 1U << 16U;

bool reaches(Reach reach, const stacks::Sample& other) {
  if (reach == Reach::kSpan) return other.state != stacks::ThreadState::kAsleep;
  return reach == Reach::kWaitingFrame && !other.isOfScript;
}

}  // namespace

void SampleHistory::add(const std::vector<stacks::Sample>& samples, uint64_t originNs) {
  for (stacks::Sample sample : samples) {
    const uint64_t earliestNs = held_.empty() ? 0 : held_.back().sample.timeNs;
    sample.timeNs = std::max(sample.timeNs, originNs + earliestNs) - originNs;
    held_.push_back({.sample = sample});
  }
  quietUntilNs_ = 0;
}

unsigned SampleHistory::take(Held& held, const Claim& claim) {
  // Another JavaScript thread's samples are left for its own frames.
  const bool mayOwn = claim.mayOwn && (held.sample.thread == claim.thread || !held.sample.isOfScript);
  unsigned flags = mayOwn && !std::exchange(held.isOwned, true) ? 0 : sinks::kIsRepeat;
  if (claim.reach == Reach::kStall && held.isInFrame) flags |= sinks::kIsInFrame;
  if ((held.spanScopes & claim.spanScope) != 0) flags |= sinks::kIsInOtherSpan;
  held.spanScopes |= claim.spanScope;
  held.isInFrame |= claim.reach == Reach::kFrame || claim.reach == Reach::kWaitingFrame;
  return flags;
}

void SampleHistory::gather(Profile& into, const Claim& claim) {
  if (claim.fromNs >= quietFromNs_ && claim.toNs <= quietUntilNs_) return;
  auto held = std::ranges::partition_point(held_, [&](const Held& each) { return each.sample.timeNs < claim.fromNs; });
  uint64_t accountedUntilNs = claim.fromNs;
  for (; held != held_.end() && held->sample.timeNs < claim.toNs; ++held) {
    stacks::Sample sample = held->sample;
    const bool isOwnThread = sample.thread == claim.thread;
    if (!isOwnThread && !reaches(claim.reach, sample)) continue;
    if (claim.isAlone && sample.state == stacks::ThreadState::kAsleep)
      sample.weightNs = std::min(sample.weightNs, sample.timeNs - accountedUntilNs);
    if (isOwnThread) accountedUntilNs = std::min(sample.timeNs, accountedUntilNs + sample.weightNs);
    into.add(sample, take(*held, claim));
  }
  quietFromNs_ = claim.toNs;
  quietUntilNs_ = held == held_.end() ? UINT64_MAX : held->sample.timeNs;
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
