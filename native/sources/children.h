#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/processes.h"
#include "producer/intake.h"
#include "sinks/sink.h"
#include "sources/threads.h"
#include "stacks/child_sampler.h"

namespace framescope::sources {

// The threads of the program's native children and of their descendants: their names, CPU times and samples.
// A child that is Node records itself. One thread at a time may use this.
class ChildSource {
 public:
  ChildSource(uint32_t frequency, ThreadSource& numbering)
      : periodNs_(1'000'000'000 / frequency), numbering_(numbering) {}

  void expect(const producer::Spawn& spawn);
  // Finds new processes and threads, and collects. Returns how long until that is due again, unless there are none.
  std::optional<uint64_t> tick(stacks::StackTable& table, std::vector<stacks::Sample>& samples,
                               stacks::Sampler::Counts& counts);
  // Describes the children's threads. Call it before the block that holds their samples is written.
  void describe(const sinks::Round& round, const sinks::Sinks& sinks);
  void stop() { processes_.clear(); }

 private:
  struct Thread {
    uint32_t number = 0;
    std::string name;
    uint64_t cpuNs = 0;
    uint64_t kernelNs = 0;
    uint64_t reportedCpuNs = 0;
    uint64_t runQueueNs = 0;
    uint64_t recentNs = 0;  // between the last two looks at its time
    uint64_t turnNs = 0;    // its CPU time since it last got a ring, or lost one
    uint64_t attachedAtNs = 0;
    bool isNew = true;
    bool hasNews = true;
    bool hasEnded = false;
  };
  struct Process {
    pid_t child = 0;  // the program's direct child that this process is, or descends from
    uint64_t foundAtNs = 0;
    std::optional<os::TaskStat> stat;
    std::string program;
    uint64_t peakBytes = 0;
    bool isNode = false;
    bool hasEnded = false;
    std::map<pid_t, Thread> threads;
    std::unique_ptr<stacks::ChildSampler> sampler;
  };

  void add(pid_t pid, pid_t child);
  void findChildren();
  void lookAtAll(bool areTimesDue);
  void look(pid_t pid, Process& process, bool areTimesDue);
  void lookAtThreads(pid_t pid, Process& process, bool areTimesDue);
  bool attach(stacks::ChildSampler& sampler, pid_t tid, Thread& thread) const;
  void attachNewThreads(pid_t pid, Process& process);
  [[nodiscard]] bool hasHadItsTurn(const Thread& thread) const;
  void takeTurns();

  uint64_t periodNs_;
  ThreadSource& numbering_;
  // Our threads that wait for a child whose id they could not tell, and since when.
  std::map<pid_t, uint64_t> waitingParents_;
  std::map<pid_t, Process> processes_;
  uint64_t nowNs_ = 0;
  uint64_t lookDueNs_ = 0;
  uint64_t timesDueNs_ = 0;
  uint64_t timesReportedAtNs_ = 0;
  uint64_t timesReadAtNs_ = 0;
  bool wasAnyRunning_ = false;  // at that look
  bool hasFreshTimes_ = false;
};

}  // namespace framescope::sources
