#pragma once

#include <cstdint>
#include <deque>

#include "counters/counter_set.h"
#include "producer/series.h"

namespace framescope::producer {

// Keeps what one thread spends on recording under a share of its time. It chooses calls at random,
// so that no rhythm of the program's, such as its key frames, is always kept or always missed.
class Governor {
 public:
  // Each scope has its own, so that a hot range does not use up what a few slow frames need.
  struct Account {
    double callCountersNs = 0;  // what a call's two readings cost
    uint64_t lookedAtNs = 0;    // by the coarse clock
    uint64_t windowStartNs = 0;
    uint64_t calls = 0;
    double spending = 0;  // a share of the thread's time
    double shareCounted = 1;
    double shareRecorded = 1;
  };

  explicit Governor(double maxOverhead);

  Account& open(counters::CounterSet* counters);
  // How much to keep of a call.
  Detail admit(Account& account);

 private:
  void adjust(Account& account);
  void setSpending(Account& account, double spending);

  double maxOverhead_;
  double recordNs_;
  std::deque<Account> accounts_;
  double spending_ = 0;
  int spenders_ = 0;
  uint64_t sweptAtNs_ = 0;
  uint64_t random_ = 0x9E3779B97F4A7C15;
};

}  // namespace framescope::producer
