#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "producer/series.h"

namespace framescope::producer {

// The threads that count their own frames. Their work is accounted for, so it is not held against
// the coverage of the others.
class CountedThreads {
 public:
  // Returns how long other threads have been sampling without this one, in nanoseconds.
  uint64_t add(pid_t tid);
  void remove(pid_t tid);

  struct Snapshot {
    uint64_t ownNs = 0;
    uint64_t otherNs = 0;
    int64_t sleeps = 0;
    int64_t preemptions = 0;
    uint64_t membership = 0;  // two snapshots can be compared only if this is the same
  };
  [[nodiscard]] std::optional<Snapshot> snapshot(pid_t ownTid) const;

 private:
  std::array<std::atomic<pid_t>, 256> tids_{};
  std::atomic<uint64_t> firstAddedAtNs_ = 0;
};

// Estimates, from a few calls, how much of the process's work a thread's own counters see.
class CoverageEstimator {
 public:
  CoverageEstimator(CountedThreads& threads, pid_t tid) : threads_(threads), tid_(tid) {}

  void beforeCall() {
    if (--callsToSkip_ < 0) startSample();
  }
  void afterCall(Series& series) {
    if (before_) finishSample(series);
  }

 private:
  void startSample();
  void finishSample(Series& series);

  CountedThreads& threads_;
  pid_t tid_;
  int64_t callsToSkip_ = 0;
  int64_t stride_ = 1;
  uint64_t samples_ = 0;
  uint64_t sampledAtNs_ = 0;
  uint64_t unreportedStartupNs_ = 0;
  bool seemsShared_ = false;
  std::optional<CountedThreads::Snapshot> before_;
};

}  // namespace framescope::producer
