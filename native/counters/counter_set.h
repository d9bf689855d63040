#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "counters/event.h"
#include "counters/open_group.h"
#include "counters/plan.h"
#include "counters/stand_ins.h"
#include "os/service_thread.h"

namespace framescope::counters {

// Whether to spend mapped memory, and trials at the start, on sparing each reading its system calls.
enum class Shortcuts : uint8_t { kNone, kTried };

// A list of events, open for the calling thread or for the whole process. A reading is an array of
// words that starts with each event's running total. Any thread may read a process-wide set; a
// thread's own set belongs to that thread.
class CounterSet {
 public:
  static constexpr size_t kMaxReadingSize = ((1 + OpenGroup::kWords) * kMaxEvents) + StandIns::kWords;

  CounterSet(const EventList& list, Threads threads, Shortcuts shortcuts = Shortcuts::kNone);
  // Counts nothing. Its readings have only the calling thread's clock.
  struct Clock {};
  explicit CounterSet(Clock /*only*/) : threads_(Threads::kSelf), size_(0), standIns_(nullptr) {
    standIns_.keepClockOnly();
  }

  [[nodiscard]] const std::vector<EventStatus>& statuses() const { return statuses_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t readingSize() const { return size_ + StandIns::kWords + (OpenGroup::kWords * groups_.size()); }
  [[nodiscard]] Threads threads() const { return threads_; }
  [[nodiscard]] bool readsInUserSpace() const;

  // Calls StandIns::keepUp(). If that returns true, each reading has the thread's clock.
  bool keepUp(ThreadWaits& waits) { return standIns_.keepUp(waits); }
  [[nodiscard]] const ThreadClock::Reading& clockIn(const uint64_t* reading) const {
    return reinterpret_cast<const StandIns::Words*>(reading + size_)->clock;
  }

  // Hardware is read last before the work and first after it, so it sees least of our own.
  void readBefore(uint64_t* reading);
  void readAfter(const uint64_t* before, uint64_t* reading);

  // Writes one counters::count for each event.
  void subtract(const uint64_t* before, const uint64_t* after, uint64_t* counts);

 private:
  void open(PlannedGroup planned, const EventList& list, bool mayReadInUserSpace, Shortcuts shortcuts);

  // Each part has its words after the totals: first the stand-ins, then the groups.
  template <typename Word>
  [[nodiscard]] auto& standInWords(Word* reading) const {
    using Words = std::conditional_t<std::is_const_v<Word>, const StandIns::Words, StandIns::Words>;
    return *reinterpret_cast<Words*>(reading + size_);
  }
  template <typename Word>
  [[nodiscard]] auto& groupWords(Word* reading, size_t group) const {
    using Words = std::conditional_t<std::is_const_v<Word>, const OpenGroup::Words, OpenGroup::Words>;
    return reinterpret_cast<Words*>(reading + size_ + StandIns::kWords)[group];
  }

  Threads threads_;
  size_t size_;
  std::shared_ptr<os::ServiceThread> serviceThread_;
  StandIns standIns_;
  std::vector<OpenGroup> groups_;
  size_t softwareGroups_ = 0;  // they come first
  std::vector<size_t> unavailable_;
  std::vector<EventStatus> statuses_;
};

}  // namespace framescope::counters
