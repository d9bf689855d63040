#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "stacks/perf_probe.h"
#include "stacks/sampler.h"

namespace framescope::stacks {

// Samples some threads of one child process, for as long as that runs one program. Only perf can reach them.
class ChildSampler {
 public:
  ChildSampler(pid_t pid, uint64_t periodNs);

  // False if the kernel refuses, or there is no room for another ring.
  bool attach(pid_t tid, uint32_t number);
  void detach(pid_t tid) { threads_.erase(tid); }
  [[nodiscard]] bool isAttached(pid_t tid) const { return threads_.contains(tid); }

  // Unwinds what the probes have taken.
  void collect(StackTable& table, std::vector<Sample>& samples, Sampler::Counts& counts);

 private:
  struct Thread {
    std::unique_ptr<PerfProbe> probe;
    uint32_t number = 0;
    uint64_t cpuNs = 0;
  };

  void catchUpWithLibraries();

  pid_t pid_;
  uint64_t periodNs_;
  Unwinder unwinder_;
  std::map<pid_t, Thread> threads_;
  std::vector<Snapshot> snapshots_;
  uint64_t startedAtNs_;
  uint64_t refreshedAtNs_ = 0;
};

}  // namespace framescope::stacks
