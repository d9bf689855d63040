#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "counters/group.h"

namespace framescope::counters {

// The memory through which the kernel tells of an event without being asked: one page of its state, and for an
// event that writes records, one more as a ring. The mapping keeps the event alive after its descriptor is closed.
class MappedEvent {
 public:
  enum class Extent : uint8_t { kState = 1, kStateAndRing = 2 };

  // Null if the event did not open, or its memory cannot be locked.
  static std::unique_ptr<MappedEvent> create(const Group& event, Extent extent);

  MappedEvent(void* memory, size_t bytes) : memory_(memory), bytes_(bytes) {}
  MappedEvent(const MappedEvent&) = delete;
  MappedEvent& operator=(const MappedEvent&) = delete;
  ~MappedEvent();

  [[nodiscard]] const volatile perf_event_mmap_page& state() const {
    return *static_cast<const perf_event_mmap_page*>(memory_);
  }

  // How many bytes of records have been written in all. New ones overwrite the oldest.
  [[nodiscard]] uint64_t head() const { return __atomic_load_n(&state().data_head, __ATOMIC_ACQUIRE); }
  [[nodiscard]] size_t ringBytes() const { return bytes_ / 2; }
  [[nodiscard]] perf_event_header headerAt(uint64_t position) const;

 private:
  void* memory_;
  size_t bytes_;
};

}  // namespace framescope::counters
