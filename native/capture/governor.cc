#include "capture/governor.h"

#include <algorithm>
#include <array>

#include "os/clock.h"

namespace framescope::capture {

namespace {

constexpr uint64_t kCallsPerLook = 32;
constexpr uint64_t kWindowNs = 2'000'000;
// Counters keep this much of the budget when records alone would take it all.
constexpr double kCountersFloor = 0.1;
// Filling, draining and encoding a record take about as long as its two time stamps.
constexpr int kStampsPerRecord = 4;

template <typename Work>
double leastNs(int repeats, const Work& work) {
  uint64_t least = UINT64_MAX;
  for (int round = 0; round < 4; ++round) {
    const uint64_t start = os::monotonicNs();
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    least = std::min(least, os::monotonicNs() - start);
  }
  return static_cast<double>(least) / repeats;
}

double measureRecordNs() {
  const os::TickClock clock;
  [[maybe_unused]] volatile uint64_t stamp = 0;
  return kStampsPerRecord * leastNs(64, [&] { stamp = clock.now(); });
}

}  // namespace

Governor::Governor(double maxOverhead)
    : maxOverhead_(maxOverhead), recordNs_(measureRecordNs()), windowStartNs_(os::monotonicNs()) {}

double Governor::measureNs(const perf::CounterSet& counters) {
  std::array<uint64_t, perf::CounterSet::kMaxReadingSize> reading{};
  return 2 * leastNs(2, [&] { counters.readBefore(reading.data()); });
}

Detail Governor::admit(double countersNs) {
  countersNs_ += countersNs;
  if (++calls_ % kCallsPerLook == 0) adjust();
  // Knuth's linear congruential generator, whose top bits are the good ones.
  random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
  const double chance = static_cast<double>(random_ >> 11U) * 0x1p-53;
  if (chance >= shareRecorded_) return Detail::kNothing;
  return chance < shareCounted_ || countersNs == 0 ? Detail::kAll : Detail::kTime;
}

void Governor::adjust() {
  const uint64_t nowNs = os::monotonicNs();
  if (nowNs - windowStartNs_ < kWindowNs) return;
  const double budgetNs = maxOverhead_ * static_cast<double>(nowNs - windowStartNs_);
  const double recordsNs = recordNs_ * static_cast<double>(calls_);
  const double forCountersNs = std::min(countersNs_, std::max(budgetNs - recordsNs, kCountersFloor * budgetNs));
  shareCounted_ = countersNs_ > 0 ? forCountersNs / countersNs_ : 1;
  shareRecorded_ = (budgetNs - forCountersNs) / recordsNs;
  windowStartNs_ = nowNs;
  calls_ = 0;
  countersNs_ = 0;
}

}  // namespace framescope::capture
