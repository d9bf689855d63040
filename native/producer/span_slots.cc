#include "producer/span_slots.h"

#include <utility>

namespace framescope::producer {

SpanSlots::Taken SpanSlots::take() {
  if (firstFree_ == kNoSlot && slots_.size() == kMaxSpans) release(oldest_);
  if (firstFree_ == kNoSlot) {
    firstFree_ = static_cast<uint32_t>(slots_.size());
    slots_.emplace_back();
  }
  const uint32_t slot = firstFree_;
  Entry& entry = slots_[slot];
  firstFree_ = std::exchange(entry.newer, kNoSlot);
  entry.older = std::exchange(newest_, slot);
  (entry.older == kNoSlot ? oldest_ : slots_[entry.older].newer) = slot;
  // JavaScript adds up the handles of open spans, so they stay small enough for a double to hold that sum.
  constexpr uint32_t kMostUses = 1U << 20U;
  entry.uses = (entry.uses % kMostUses) + 1;
  entry.handle = (uint64_t{entry.uses} * kMaxSpans) + slot;
  return {.slot = slot, .handle = entry.handle};
}

void SpanSlots::release(uint32_t slot) {
  Entry& entry = slots_[slot];
  (entry.older == kNoSlot ? oldest_ : slots_[entry.older].newer) = entry.newer;
  (entry.newer == kNoSlot ? newest_ : slots_[entry.newer].older) = entry.older;
  entry.handle = 0;
  entry.newer = std::exchange(firstFree_, slot);
}

}  // namespace framescope::producer
