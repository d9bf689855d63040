#pragma once

#include <atomic>
#include <cstdint>
#include <shared_mutex>
#include <string>

#include "os/file.h"

namespace framescope::os {

// The CPU quota of this process's cgroup, in either version of cgroups, and how long it has held threads.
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
  // 0 without a quota.
  [[nodiscard]] double cores() const { return cores_.load(std::memory_order_relaxed); }

 private:
  struct Group {
    std::string folder;
    double cores = 0;
    double periodNs = 100e6;
  };
  struct Throttling {
    uint64_t periods = 0;
    uint64_t ns = 0;
  };

  [[nodiscard]] Group findGroup() const;
  [[nodiscard]] Throttling readThrottling() const;

  std::string root_;
  std::string membership_;
  std::shared_mutex mutex_;  // guards the next two
  Group group_;
  File stat_;
  std::atomic<uint64_t> lastPeriods_ = 0;
  std::atomic<uint64_t> lastNs_ = 0;
  std::atomic<double> cores_ = 0;
  std::atomic<uint64_t> onAllCpusNs_ = 0;
  std::atomic<uint64_t> passedNs_ = 0;
};

}  // namespace framescope::os
