#pragma once

#include <atomic>
#include <deque>
#include <span>
#include <vector>

#include "os/pages.h"
#include "producer/series.h"

namespace framescope::producer {

// The places in which one thread holds its open calls. A place is in use while its `start` is not 0.
//
// They lie in one flat table, so that whoever wants to know what the thread is doing needs no help from it. The thread
// may be stuck, or dead.
class OpenTable {
 public:
  static constexpr size_t kBytes = size_t{16} << 20U;

  // Throws std::bad_alloc.
  explicit OpenTable(os::FileRange range);

  // For the recording thread: places side by side, which it keeps for good. Throws std::bad_alloc.
  std::span<Record> take(size_t count, const Record& blank);

  // For another thread: copies of the calls that began before these ticks, and are open.
  [[nodiscard]] std::vector<Record> olderThan(uint64_t ticks) const;
  [[nodiscard]] bool isInFile() const { return pages_.isInFile(); }

 private:
  // The first place holds the number of places that follow it.
  [[nodiscard]] std::atomic<uint64_t>& taken() const { return *static_cast<std::atomic<uint64_t>*>(pages_.data()); }
  [[nodiscard]] Record* places() const { return static_cast<Record*>(pages_.data()) + 1; }

  os::Pages pages_;
  // Places that did not fit, which no other thread can see. Only leaking calls in scores of scopes fills the table.
  std::deque<std::vector<Record>> overflow_;
};

// The fences keep the compiler from moving a call's other stores past these, since the process can die at any point.
inline void markOpen(Record& call, uint64_t startTicks) {
  std::atomic_signal_fence(std::memory_order_release);
  call.start = startTicks;
}

inline void markEnded(Record& call) {
  std::atomic_signal_fence(std::memory_order_release);
  call.start = 0;
}

}  // namespace framescope::producer
