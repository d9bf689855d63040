#pragma once

#include <memory>
#include <optional>

#include "counters/mapped_event.h"

namespace framescope::counters {

// Tells the calling thread of its page faults, without a system call.
//
// An event writes a record at each fault, which moves its ring's head. That makes a fault about a fifth dearer, so
// the kernel is told to stop it after a few. It gets more while faults are few, and otherwise once they are again.
class FaultAlarm {
 public:
  // Null if it cannot be had, or misses a fault inside a system call, as an unprivileged user's would.
  static std::unique_ptr<FaultAlarm> create();

  FaultAlarm();

  // The faults so far, or nothing if the alarm has stopped. Two counts can be subtracted only if it ran in between.
  [[nodiscard]] std::optional<uint64_t> faults() const {
    const uint64_t heard = event_->head() / sizeof(perf_event_header);
    return heard < stopsAt_ ? std::optional(heard) : std::nullopt;
  }

  // Call it at each reading that found faults or needed a read(), with how many it found.
  void pace(uint64_t newFaults);

 private:
  // Starting the event again costs about as much as this many reads, with the interrupt that stops it.
  static constexpr unsigned kCalmReadings = 6;

  Group group_;
  std::unique_ptr<MappedEvent> event_;
  uint64_t stopsAt_ = 0;
  unsigned calmReadings_ = kCalmReadings;
};

}  // namespace framescope::counters
