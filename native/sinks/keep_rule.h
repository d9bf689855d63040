#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

namespace framescope::sinks {

// Says which of one scope's calls keep their own samples and links. The report calls one slow from twice the whole
// run's median. Here only the median so far is known, so this rule is more generous.
class KeepRule {
 public:
  explicit KeepRule(std::optional<uint64_t> budgetNs) : budgetNs_(budgetNs.value_or(UINT64_MAX)) {}

  void add(uint64_t elapsedNs) {
    ++counts_[bucketOf(elapsedNs)];
    ++calls_;
  }

  // Takes account of the calls that have been added.
  void refresh() {
    if (calls_ == 0) return;
    medianNs_ = startOf(bucketAt(50));
    routineNs_ = std::min(startOf(bucketAt(95) + 1), kLongestRoutineNs);
  }

  [[nodiscard]] bool isUnusual(uint64_t elapsedNs) const {
    return elapsedNs > std::min(budgetNs_, medianNs_ + std::max(medianNs_ / 2, kMarginNs));
  }
  // How long until a call is overdue. The 95th percentile counts too, since some pictures always take several medians.
  [[nodiscard]] uint64_t patienceNs() const {
    return std::min(budgetNs_, std::max({2 * medianNs_, medianNs_ + (2 * kMarginNs), routineNs_}));
  }

  // Whether a call is among the ten longest so far. That catches all of the final ten. Ask once for each call.
  bool joinsLongest(uint64_t elapsedNs) {
    if (elapsedNs <= longest_.front()) return false;
    longest_.front() = elapsedNs;
    std::ranges::sort(longest_);
    return true;
  }

 private:
  static constexpr uint64_t kMarginNs = 1'000'000;
  static constexpr uint64_t kLongestRoutineNs = 20'000'000;
  static constexpr size_t kSteps = 8;  // buckets to a doubling

  static size_t bucketOf(uint64_t ns) {
    const auto shift = static_cast<size_t>(std::bit_width(ns / (2 * kSteps)));
    return (shift * kSteps) + (ns >> shift);
  }
  [[nodiscard]] size_t bucketAt(uint64_t percent) const {
    size_t bucket = 0;
    for (uint64_t below = counts_[0]; 100 * below < percent * calls_; below += counts_[bucket]) ++bucket;
    return bucket;
  }
  static uint64_t startOf(size_t bucket) {
    return bucket < kSteps ? bucket : (kSteps + (bucket % kSteps)) << ((bucket / kSteps) - 1);
  }

  uint64_t budgetNs_;
  uint64_t medianNs_ = 5'000'000;  // until a call has ended
  uint64_t routineNs_ = 0;
  uint64_t calls_ = 0;
  std::array<uint64_t, 64 * kSteps> counts_{};
  std::array<uint64_t, 10> longest_{};
};

}  // namespace framescope::sinks
