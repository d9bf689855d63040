#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <shared_mutex>
#include <string>

#include "os/file.h"

namespace framescope::os {

// The CPU quota of this process's cgroup, in either version of cgroups, and how long it has held threads.
//
// A quota may be on an ancestor that a container cannot see, as a Kubernetes pod's is. Since Linux 6.6 a group's
// cpu.stat.local has the time that any quota held it. That is also cheap to read, whereas version 2's cpu.stat gathers
// every CPU's figures under a global lock. So cpu.stat is read only after a hold, or where there is nothing else.
class CpuQuota {
 public:
  struct Totals {
    uint64_t onAllCpusNs = 0;  // as the kernel counts: two CPUs that are held for 1 ms make 2 ms
    uint64_t passedNs = 0;     // an estimate of the time that passed meanwhile
  };

  explicit CpuQuota(std::string root = "");

  // Finds the group again if the process was moved, or in any case if `isThorough`. For one thread at a time.
  void follow(bool isThorough);
  // Brings the totals up to date. Any thread may call it, and it never waits for another.
  void refresh();

  [[nodiscard]] Totals totals() const {
    return {.onAllCpusNs = onAllCpusNs_.load(std::memory_order_relaxed),
            .passedNs = passedNs_.load(std::memory_order_relaxed)};
  }
  // 0 without a quota that can be seen.
  [[nodiscard]] double cores() const { return cores_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool isLimited() const { return cores() > 0 || totals().onAllCpusNs > 0; }

 private:
  struct Group {
    std::string ownFolder;  // the nearest that has the CPU controller
    std::string folder;     // the one with the tightest quota
    double cores = 0;
    double periodNs = 100e6;
  };
  struct Throttling {
    uint64_t periods = 0;
    uint64_t ns = 0;
  };

  [[nodiscard]] Group findGroup() const;
  static std::optional<Throttling> readThrottling(const File& stat);
  double cpusHeld(uint64_t heldNs, const Throttling& ofGroup, uint64_t unwatchedNs);

  std::string root_;
  std::string membership_;
  std::shared_mutex mutex_;  // guards the next three
  Group group_;
  File stat_;
  File localStat_;
  std::atomic<uint64_t> lastNs_ = 0;
  std::atomic<uint64_t> refreshedAtNs_ = 0;
  // As they were when the last hold was seen.
  std::atomic<uint64_t> lastPeriods_ = 0;
  std::atomic<uint64_t> lastGroupNs_ = 0;
  std::atomic<uint64_t> heldAtNs_ = 0;
  std::atomic<uint64_t> cpuNsAtHold_ = 0;
  std::atomic<double> cores_ = 0;
  std::atomic<uint64_t> onAllCpusNs_ = 0;
  std::atomic<uint64_t> passedNs_ = 0;
};

}  // namespace framescope::os
