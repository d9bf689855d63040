#include "sinks/histogram.h"

#include <algorithm>
#include <limits>

namespace framescope::sinks {

void Histogram::Side::widenTo(uint64_t bucket) {
  if (buckets.empty()) first = bucket;
  if (bucket < first) {
    buckets.insert(buckets.begin(), first - bucket, 0);
    first = bucket;
  } else {
    buckets.resize(bucket - first + 1);
  }
}

double Histogram::Side::magnitudeAt(uint64_t rank) const {
  uint64_t index = 0;
  for (uint64_t upTo = buckets[0]; upTo <= rank; upTo += buckets[index]) ++index;
  return std::min(std::bit_cast<double>((first + index) * kBucketWidth), std::numeric_limits<double>::max());
}

double Histogram::valueAt(uint64_t rank) const {
  if (rank < below_.count) return -below_.magnitudeAt(below_.count - 1 - rank);
  return rank < below_.count + zeros_ ? 0 : above_.magnitudeAt(rank - below_.count - zeros_);
}

double Histogram::percentile(double share) const {
  const uint64_t count = below_.count + zeros_ + above_.count;
  if (count == 0) return std::nan("");
  const double rank = share * static_cast<double>(count - 1);
  const auto lower = static_cast<uint64_t>(rank);
  return std::lerp(valueAt(lower), valueAt(std::min(lower + 1, count - 1)), rank - static_cast<double>(lower));
}

}  // namespace framescope::sinks
