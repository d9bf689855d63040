#pragma once

#include <cstdint>

#include "capture/series.h"
#include "perf/counter_set.h"

namespace framescope::capture {

// Keeps what one thread spends on recording under a share of its time. It chooses calls at random,
// so that those which are kept stand for the rest.
class Governor {
 public:
  explicit Governor(double maxOverhead);

  // What a call's two readings cost.
  static double measureNs(const perf::CounterSet& counters);

  // How much to keep of a call whose counters cost this.
  Detail admit(double countersNs);

 private:
  void adjust();

  double maxOverhead_;
  double recordNs_;
  uint64_t windowStartNs_;
  uint64_t calls_ = 0;
  double countersNs_ = 0;
  double shareCounted_ = 1;
  double shareRecorded_ = 1;
  uint64_t random_ = 0x9E3779B97F4A7C15;
};

}  // namespace framescope::capture
