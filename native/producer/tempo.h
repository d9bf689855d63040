#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace framescope::producer {

// How often one scope's calls have come of late, in any unit of time.
class Tempo {
 public:
  void noteCall(uint64_t time) {
    const uint64_t last = std::exchange(lastCall_, time);
    if (last == 0 || time <= last) return;
    // A pause or a missed tick must not pass for the new period.
    period_ = period_ == 0 ? time - last : ((3 * period_) + std::min(time - last, 2 * period_)) / 4;
  }

  // Whether a stretch of this length, ending now, lasted most of a period while the calls were still coming.
  [[nodiscard]] bool isUpsetBy(uint64_t length, uint64_t now) const {
    constexpr uint64_t kMostSilentPeriods = 4;
    return period_ != 0 && 4 * length >= 3 * period_ && now - lastCall_ <= length + (kMostSilentPeriods * period_);
  }

 private:
  uint64_t lastCall_ = 0;
  uint64_t period_ = 0;
};

// A stretch of an event loop that is too short for a stall is recorded too, as a hold, if it upsets some scope's tempo.
// Each turn of a batch job does that, so holds are rationed.
class HoldRation {
 public:
  static constexpr uint64_t kLeastHoldNs = 4'000'000;

  bool take(uint64_t nowNs) {
    constexpr uint64_t kEachNs = 250'000'000;
    constexpr uint64_t kMostAtOnce = 64;
    if (spentUntilNs_ > nowNs + (kMostAtOnce * kEachNs)) return false;
    spentUntilNs_ = std::max(spentUntilNs_, nowNs) + kEachNs;
    return true;
  }

 private:
  uint64_t spentUntilNs_ = 0;
};

}  // namespace framescope::producer
