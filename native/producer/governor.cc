#include "producer/governor.h"

#include <algorithm>
#include <array>
#include <utility>

#include "os/clock.h"

namespace framescope::producer {

namespace {

constexpr uint64_t kWindowNs = 2'000'000;
// A scope that has not been called for this long leaves its part to the others.
constexpr uint64_t kQuietNs = 250'000'000;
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

// A quiet call may cost far less, but the limit must also hold for calls that switch and fault.
double measureCountersNs(counters::CounterSet& counters) {
  std::array<uint64_t, counters::CounterSet::kMaxReadingSize> reading{};
  counters::Usage usage;
  return 2 * std::max(leastNs(2, [&] { counters.readBefore(reading.data()); }),
                      leastNs(2, [&] { counters::readOwnCpuTime(usage); }));
}

}  // namespace

Governor::Governor(double maxOverhead) : maxOverhead_(maxOverhead), recordNs_(measureRecordNs()) {}

Governor::Account& Governor::open(counters::CounterSet* counters) {
  return accounts_.emplace_back(Account{.callCountersNs = counters != nullptr ? measureCountersNs(*counters) : 0,
                                        .windowStartNs = os::monotonicNs()});
}

Detail Governor::admit(Account& account) {
  ++account.calls;
  // The coarse clock moves every few milliseconds, and costs less to read than a time stamp.
  const uint64_t coarseNs = os::readClock(CLOCK_MONOTONIC_COARSE).value_or(account.calls);
  if (std::exchange(account.lookedAtNs, coarseNs) != coarseNs) adjust(account);
  // Knuth's linear congruential generator, whose top bits are the good ones.
  random_ = (random_ * 6364136223846793005U) + 1442695040888963407U;
  const double chance = static_cast<double>(random_ >> 11U) * 0x1p-53;
  if (chance >= account.shareRecorded) return Detail::kNothing;
  return chance < account.shareCounted || account.callCountersNs == 0 ? Detail::kAll : Detail::kTime;
}

void Governor::setSpending(Account& account, double spending) {
  spenders_ += static_cast<int>(spending > 0) - static_cast<int>(account.spending > 0);
  spending_ += spending - std::exchange(account.spending, spending);
}

[[gnu::noinline]] void Governor::adjust(Account& account) {
  const uint64_t nowNs = os::monotonicNs();
  if (nowNs - account.windowStartNs < kWindowNs) return;
  if (nowNs - sweptAtNs_ >= kQuietNs) {
    sweptAtNs_ = nowNs;
    for (Account& other : accounts_) {
      if (nowNs - other.windowStartNs >= kQuietNs) setSpending(other, 0);
    }
  }
  setSpending(account, 0);
  const auto windowNs = static_cast<double>(nowNs - std::exchange(account.windowStartNs, nowNs));
  const auto calls = static_cast<double>(std::exchange(account.calls, 0));
  // A scope may spend what the others leave, and at least an equal share.
  const double budgetNs = windowNs * std::max(maxOverhead_ - spending_, maxOverhead_ / (spenders_ + 1));
  const double recordsNs = recordNs_ * calls;
  const double countersNs = account.callCountersNs * calls;
  const double forCountersNs = std::min(countersNs, std::max(budgetNs - recordsNs, kCountersFloor * budgetNs));
  account.shareCounted = countersNs > 0 ? forCountersNs / countersNs : 1;
  account.shareRecorded = (budgetNs - forCountersNs) / recordsNs;
  setSpending(account, std::min(budgetNs, recordsNs + countersNs) / windowNs);
}

}  // namespace framescope::producer
