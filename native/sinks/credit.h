#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace framescope::sinks {

// Bounds what the details of single calls add to a file: 4 MB at once, and then 36 MB an hour.
class Credit {
 public:
  static constexpr double kMostBytes = 4e6;

  void advanceTo(uint64_t nowNs) {
    constexpr double kBytesPerNs = 10e3 / 1e9;
    bytes_ = std::min(kMostBytes, bytes_ + (kBytesPerNs * static_cast<double>(nowNs - std::exchange(atNs_, nowNs))));
  }
  void spend(size_t bytes) { bytes_ -= static_cast<double>(bytes); }
  [[nodiscard]] double bytes() const { return bytes_; }

 private:
  double bytes_ = kMostBytes;
  uint64_t atNs_ = 0;
};

}  // namespace framescope::sinks
