#pragma once

#include <memory>
#include <vector>

#include "counters/event.h"
#include "counters/group.h"
#include "counters/plan.h"
#include "counters/user_reader.h"
#include "os/service_thread.h"

namespace framescope::counters {

// A list of events, open for the calling thread or for the whole process. A reading is an array of
// words that starts with each event's running total. Any thread may read a process-wide set; a
// thread's own set belongs to that thread.
class CounterSet {
 public:
  static constexpr size_t kMaxReadingSize = (4 * kMaxEvents) + 1;

  CounterSet(const EventList& list, Threads threads);

  [[nodiscard]] const std::vector<EventStatus>& statuses() const { return statuses_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t readingSize() const { return size_ + (3 * parts_.size()) + 1; }
  [[nodiscard]] Threads threads() const { return threads_; }
  [[nodiscard]] bool readsInUserSpace() const;

  // Hardware is read last before the work and first after it, so it sees least of our own.
  void readBefore(uint64_t* reading) const;
  void readAfter(uint64_t* reading) const;

  // Writes one counters::count for each event.
  void subtract(const uint64_t* before, const uint64_t* after, uint64_t* counts);

 private:
  // One planned group, open on every thread and kind of core that it covers.
  struct Part {
    PlannedGroup planned;
    std::vector<Group> groups;
    std::unique_ptr<UserReader> userReader;
  };
  struct StandIn {
    size_t event;
    Fallback fallback;
  };

  void openPart(PlannedGroup planned, const EventList& list, bool mayReadInUserSpace);
  void readPart(size_t index, uint64_t* reading) const;
  void readStandIns(uint64_t* reading) const;
  void subtractPart(size_t index, const uint64_t* before, const uint64_t* after, uint64_t* counts);

  Threads threads_;
  size_t size_;
  std::shared_ptr<os::ServiceThread> serviceThread_;
  std::vector<EventStatus> statuses_;
  std::vector<Part> parts_;
  std::vector<StandIn> standIns_;
  std::vector<size_t> unavailable_;
  bool needsClock_ = false;
  bool needsUsage_ = false;
};

}  // namespace framescope::counters
