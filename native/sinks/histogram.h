#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace framescope::sinks {

// Counts finite numbers, each rounded to eight significant bits. So it is within 0.4%, and exact up to 256.
class Histogram {
 public:
  void add(double value) {
    if (value == 0)
      ++zeros_;
    else
      (value > 0 ? above_ : below_).add((std::bit_cast<uint64_t>(std::abs(value)) + (kBucketWidth / 2)) / kBucketWidth);
  }

  // It interpolates between ranks, as reports do. NaN without values.
  [[nodiscard]] double percentile(double share) const;

 private:
  // A positive double's bits rise with its value, so its leading bits number the buckets.
  static constexpr uint64_t kBucketWidth = uint64_t{1} << 45U;

  // The buckets from the least to the greatest that was used.
  struct Side {
    uint64_t first = 0;
    uint64_t count = 0;
    std::vector<uint64_t> buckets;

    void add(uint64_t bucket) {
      if (bucket - first >= buckets.size()) widenTo(bucket);
      ++buckets[bucket - first];
      ++count;
    }
    void widenTo(uint64_t bucket);
    [[nodiscard]] double magnitudeAt(uint64_t rank) const;
  };

  [[nodiscard]] double valueAt(uint64_t rank) const;

  Side below_;
  Side above_;
  uint64_t zeros_ = 0;
};

}  // namespace framescope::sinks
