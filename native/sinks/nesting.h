#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace framescope::sinks {

// Finds how much of a call's time and counts was already added up for calls of the same scope inside it.
// Calls come as they end, so one that is still open shows as a gap in their indexes.
class Nesting {
 public:
  explicit Nesting(size_t metrics) : totals_(metrics) {}

  // Turns the call's values into what it adds to the totals.
  void deduct(uint64_t call, std::span<double> values) {
    if (call > nextCall_) {
      // Calls that were thinned out or never ended leave gaps for good.
      if (gaps_.size() == kMostGaps) gaps_.pop_front();
      gaps_.push_back({.firstCall = nextCall_, .totals = totals_});
    }
    if (call >= nextCall_) {
      nextCall_ = call + 1;
    } else {
      while (!gaps_.empty() && gaps_.back().firstCall > call) gaps_.pop_back();
      if (!gaps_.empty()) {
        for (size_t index = 0; index < values.size(); ++index)
          values[index] = std::max(0.0, values[index] - (totals_[index] - gaps_.back().totals[index]));
        if (gaps_.back().firstCall == call) gaps_.pop_back();
      }
    }
    for (size_t index = 0; index < values.size(); ++index) totals_[index] += values[index];
  }

 private:
  static constexpr size_t kMostGaps = 4096;

  struct Gap {
    uint64_t firstCall;
    std::vector<double> totals;  // before the first call after it
  };

  std::vector<double> totals_;
  std::deque<Gap> gaps_;
  uint64_t nextCall_ = 0;
};

}  // namespace framescope::sinks
