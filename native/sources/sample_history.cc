#include "sources/sample_history.h"

#include <algorithm>
#include <utility>

namespace framescope::sources {

namespace {

// About 2.5 MB, and at the default frequency 11 minutes of one busy thread.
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

void SampleHistory::gather(Profile& into, uint32_t thread, uint64_t fromNs, uint64_t toNs, Reach reach, bool isAlone) {
  if (fromNs >= quietFromNs_ && toNs <= quietUntilNs_) return;
  auto held = std::ranges::partition_point(held_, [&](const Held& each) { return each.sample.timeNs < fromNs; });
  uint64_t accountedUntilNs = fromNs;
  for (; held != held_.end() && held->sample.timeNs < toNs; ++held) {
    const bool isOwnThread = held->sample.thread == thread;
    if (!isOwnThread && !reaches(reach, held->sample)) continue;
    // Another JavaScript thread's samples are left for its own frames.
    const bool mayOwn = isOwnThread || !held->sample.isOfScript;
    const bool isRepeat = !mayOwn || std::exchange(held->isOwned, true);
    const bool isInFrame = reach == Reach::kStall && held->isInFrame;
    stacks::Sample sample = held->sample;
    if (isAlone && sample.state == stacks::ThreadState::kAsleep)
      sample.weightNs = std::min(sample.weightNs, sample.timeNs - accountedUntilNs);
    if (isOwnThread) accountedUntilNs = std::min(sample.timeNs, accountedUntilNs + sample.weightNs);
    into.add(sample, (isRepeat ? sinks::kIsRepeat : 0) | (isInFrame ? sinks::kIsInFrame : 0));
    held->isInFrame |= reach == Reach::kFrame || reach == Reach::kWaitingFrame;
  }
  quietFromNs_ = toNs;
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
