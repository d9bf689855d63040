#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace framescope::producer {

// Past this many on one thread, the oldest open span is given up.
constexpr uint32_t kMaxSpans = 65536;

// Gives each open span of a thread a slot, and uses slots again, so that a span allocates nothing.
// JavaScript holds a handle, which also says which use of the slot is meant.
class SpanSlots {
 public:
  struct Taken {
    uint32_t slot;
    uint64_t handle;
  };

  Taken take();
  // Empty if the span has ended or was given up.
  [[nodiscard]] std::optional<uint32_t> find(uint64_t handle) const {
    const auto slot = static_cast<uint32_t>(handle % kMaxSpans);
    return handle != 0 && slot < slots_.size() && slots_[slot].handle == handle ? std::optional(slot) : std::nullopt;
  }
  void release(uint32_t slot);

  uint64_t& nvtxRange(uint32_t slot) { return slots_[slot].nvtxRange; }
  uint16_t& scope(uint32_t slot) { return slots_[slot].scope; }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  // The open ones are linked from the oldest to the newest, and the free ones by `newer`.
  struct Entry {
    uint64_t handle = 0;
    uint64_t nvtxRange = 0;
    uint32_t uses = 0;
    uint32_t older = kNoSlot;
    uint32_t newer = kNoSlot;
    uint16_t scope = 0;  // a worker's task has none
  };

  std::vector<Entry> slots_;
  uint32_t oldest_ = kNoSlot;
  uint32_t newest_ = kNoSlot;
  uint32_t firstFree_ = kNoSlot;
};

}  // namespace framescope::producer
