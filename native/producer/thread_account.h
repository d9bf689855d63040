#pragma once

#include <array>
#include <cstdint>

#include "counters/thread_waits.h"
#include "producer/causes.h"

namespace framescope::producer {

// What has kept one thread from its own code, as running totals. Two readings split the time between them.
class ThreadAccount {
 public:
  struct Totals {
    counters::ThreadWaits::Totals waits;
    uint64_t gcNs = 0;
    uint64_t gcCpuNs = 0;
  };
  static constexpr size_t kWords = sizeof(Totals) / sizeof(uint64_t);

  struct Moment {
    uint64_t atNs = 0;
    uint64_t cpuNs = 0;
    Totals totals;
  };

  explicit ThreadAccount(os::CpuQuota& quota);

  counters::ThreadWaits& waits() { return waits_; }
  [[nodiscard]] Totals totals() const {
    Totals totals{.waits = waits_.totals(), .gcNs = gcNs_, .gcCpuNs = gcCpuNs_};
    totals.waits.queueNs -= gcQueueNs_;
    totals.waits.throttledNs += gcThrottledNs_;
    return totals;
  }
  [[nodiscard]] uint64_t gcNs() const { return gcNs_; }

  // Asks the kernel only if the last answer is over 2 ms old, so that is how far it may be off.
  Moment recent(uint64_t nowNs);

  void beginPause();
  // Returns the pause's length.
  uint64_t endPause();

  // Splits a stretch in which the thread ran for `cpuNs`.
  [[nodiscard]] static Causes split(uint64_t passedNs, uint64_t cpuNs, const Totals& before, const Totals& after);
  // Splits the time between two moments. A stretch too short for them to resolve counts as running.
  [[nodiscard]] static Causes split(const Moment& from, const Moment& to);

 private:
  void ask(uint64_t nowNs);

  counters::ThreadWaits waits_;
  uint64_t gcNs_ = 0;
  uint64_t gcCpuNs_ = 0;
  uint64_t gcQueueNs_ = 0;
  uint64_t gcThrottledNs_ = 0;  // how long pauses waited for helpers that the quota held
  uint64_t askedAtNs_ = 0;
  uint64_t cpuNs_ = 0;
  Moment pauseStart_;
  uint64_t processCpuAtPauseNs_ = 0;
};

// The median of the latest few values.
class Usual {
 public:
  void add(uint64_t value) { values_[count_++ % values_.size()] = value; }
  // 0 while there is none.
  [[nodiscard]] uint64_t get() const;

 private:
  std::array<uint64_t, 15> values_{};
  uint64_t count_ = 0;
};

}  // namespace framescope::producer
