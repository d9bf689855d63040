#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "os/alarm.h"
#include "os/clock.h"

namespace framescope::producer {

// Wakes the sampler when one of this thread's frames is overdue.
//
// The sampler could look for itself, but on a virtual machine each of its wake-ups costs over 100 µs in cold caches.
// So the thread keeps putting an alarm off instead. The alarm is set a little late, which lets several quick frames
// share one system call.
class Watchdog {
 public:
  // The sampler should meet a new thread at once.
  Watchdog() { alarm_.set(1); }

  void beginCall(uint64_t patienceNs) {
    const uint64_t nowNs = os::monotonicNs();
    const uint64_t waitNs = std::max(patienceNs, kLeastPatienceNs);
    const uint64_t gapNs = nowNs - std::exchange(begunAtNs_, nowNs);
    const uint64_t lastGapNs = std::exchange(gapNs_, gapNs);
    isSteady_ = 4 * std::max(gapNs, lastGapNs) < 5 * std::min(gapNs, lastGapNs);
    areCallsFarApart_ = gapNs > waitNs;
    const uint64_t latestNs = nowNs + waitNs + (areCallsFarApart_ ? 0 : kSlackNs);
    if (ringsAtNs_ < nowNs + waitNs || ringsAtNs_ > latestNs) set(latestNs);
  }

  // If the next call is far off, the alarm would ring for nothing. It then only watches for a stall, or for a
  // steady call that does not come.
  void endCall() {
    if (!areCallsFarApart_) return;
    const uint64_t stalledAtNs = os::monotonicNs() + kStallPatienceNs;
    set(isSteady_ ? std::min(stalledAtNs, begunAtNs_ + gapNs_ + (gapNs_ / 2)) : stalledAtNs);
  }

 private:
  static constexpr uint64_t kLeastPatienceNs = 4'000'000;
  static constexpr uint64_t kStallPatienceNs = 45'000'000;
  static constexpr uint64_t kSlackNs = 4'000'000;

  [[gnu::noinline]] void set(uint64_t atNs) { alarm_.set(ringsAtNs_ = atNs); }

  os::Alarm alarm_;
  uint64_t ringsAtNs_ = 0;
  uint64_t begunAtNs_ = 0;
  uint64_t gapNs_ = 0;
  bool isSteady_ = false;
  bool areCallsFarApart_ = false;
};

}  // namespace framescope::producer
