#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "counters/mapped_event.h"

namespace framescope::counters {

// What the kernel has written of one thread: a record each time that it gets or leaves a CPU, starts a thread, or ends.
class ThreadDiary {
 public:
  explicit ThreadDiary(pid_t tid);

  [[nodiscard]] pid_t tid() const { return tid_; }
  [[nodiscard]] bool isKept() const { return event_ != nullptr; }
  [[nodiscard]] bool isAtRest() const { return event_ && event_->head() == restsAt_.load(std::memory_order_relaxed); }

  struct News {
    bool isRunning;
    bool mayHaveBirths;
  };
  News catchUp();

  // A number that stays the same while neither the thread nor any that it started has run. Empty if that is unknown.
  [[nodiscard]] std::optional<uint64_t> restStamp() const;

 private:
  static constexpr uint64_t kNever = UINT64_MAX;

  pid_t tid_;
  std::unique_ptr<MappedEvent> event_;
  std::atomic<uint64_t> readUpTo_ = 0;
  std::atomic<uint64_t> restsAt_ = kNever;
  std::atomic<bool> hadBirths_ = false;
};

// Makes the process's CPU time exact, at a cost only for the threads that are running.
//
// The kernel adds to a thread's CPU time when it leaves its CPU, at a tick, and when its clock is read. So the
// process's total lacks up to a tick for each running thread, until that thread's clock has been read.
class RunningThreads {
 public:
  // The process's one watch of every thread but `ownTid`. Null if there is none, and not all can be watched.
  static std::shared_ptr<RunningThreads> acquire(pid_t ownTid);

  explicit RunningThreads(pid_t ownTid) : ownTid_(ownTid) {}

  // Reads the clocks of the other threads that are running. False if some may have been missed. It never waits.
  bool settle();

  // The CPU time that it has spent on new threads, which is not the program's.
  [[nodiscard]] uint64_t spentNs() const { return spentNs_; }

  // Null for a thread that is not watched.
  std::shared_ptr<const ThreadDiary> diaryOf(pid_t tid);

 private:
  bool readRunning();
  bool relist();

  pid_t ownTid_;
  std::shared_mutex mutex_;
  std::vector<std::shared_ptr<ThreadDiary>> diaries_;  // by tid
  std::atomic<bool> isListStale_ = true;
  std::atomic<uint64_t> spentNs_ = 0;
};

}  // namespace framescope::counters
