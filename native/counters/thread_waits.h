#pragma once

#include <cstdint>

#include "os/cpu_quota.h"
#include "os/file.h"

namespace framescope::counters {

// Since Linux 6.12 a thread that falls asleep may stay in its run queue for a while. If it is moved to another CPU
// meanwhile, the kernel counts the rest of its sleep as a wait. Nothing says that this happened, so a wait is set
// aside only if the thread slept and moved, and rivals are not known to hold it up for nearly as long.
class CredibleWaits {
 public:
  // What to believe of a wait that came in `turns` pieces.
  uint64_t of(uint64_t waitedNs, uint64_t turns, bool hasSleptAndMoved);

 private:
  uint64_t perTurnNs_ = 0;  // the longest wait for a turn that is beyond doubt; it decays
};

// Why the calling thread was off its CPU, as running totals.
//
// The kernel's schedstat has the time that a thread was ready and did not run, whether a rival or a quota held it.
// It needs no privilege, and moves only at a context switch, so a thread that kept its CPU need not read it.
class ThreadWaits {
 public:
  struct Totals {
    uint64_t queueNs = 0;
    uint64_t throttledNs = 0;
    uint64_t groupThrottledNs = 0;  // how long the quota held any thread of the container
    uint64_t sleeps = 0;            // it grows if the thread may have slept
  };

  explicit ThreadWaits(os::CpuQuota& quota);

  // False on a kernel that keeps no such account. The totals then stay 0.
  [[nodiscard]] bool isAvailable() const { return schedstat_.isOpen(); }
  [[nodiscard]] const Totals& totals() const { return totals_; }
  void catchUp(uint64_t nowNs);

 private:
  struct Account {
    uint64_t ranNs = 0;
    uint64_t waitedNs = 0;
    uint64_t turns = 0;  // on a CPU
  };

  [[nodiscard]] Account readAccount() const;
  bool hasYielded();

  os::CpuQuota& quota_;
  os::File schedstat_;
  Totals totals_;
  Account account_;
  uint64_t onAllCpusNs_ = 0;
  uint64_t quotaReadAtNs_ = 0;
  uint64_t unexplainedNs_ = 0;
  long voluntarySwitches_ = 0;
  int cpu_ = 0;
  CredibleWaits credible_;
};

}  // namespace framescope::counters
