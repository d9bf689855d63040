#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sinks/json.h"
#include "sources/source.h"

namespace framescope::sources {

// The names and CPU times of the process's threads during one capture.
class ThreadSource : public Source {
 public:
  ThreadSource();

  // A number for the thread that is unique in this capture. The kernel uses tids again.
  uint32_t numberOf(pid_t tid);
  // Takes a number for a thread of another process, which the caller must describe.
  uint32_t takeNumber();
  // `isChosen` says that the program chose the name. Only such a name identifies a thread from run to run.
  void rename(pid_t tid, const std::string& fullName, bool isChosen = true);
  // Its metadata entry, as of now.
  std::string entryOf(pid_t tid);
  // The thread is about to end, so its CPU time as of now is all of it.
  void noteLeaving(pid_t tid);

  // How long all threads have waited for a CPU during the capture. Empty where the kernel does not count that.
  std::optional<uint64_t> measureRunQueueNs();
  // These two are for whoever watches the children's threads. Busy time is that in which any of those threads ran.
  void addRunQueueNs(uint64_t ns);
  void addChildrenBusyNs(uint64_t ns) { childrenBusyNs_ += ns; }
  [[nodiscard]] uint64_t childrenBusyNs() const { return childrenBusyNs_; }

  // The threads whose CPU time grew in the last gather(). Only for whoever calls that.
  [[nodiscard]] const std::vector<pid_t>& justRan() const { return justRan_; }

  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override;

  static sinks::JsonObject entryFor(uint32_t id, pid_t tid, const std::string& name, bool named, bool endedUnseen);
  static std::string topicOf(uint32_t id) { return "thread " + std::to_string(id); }

 private:
  struct Thread {
    uint32_t id = 0;
    std::string name;
    bool named = false;  // by the program, as opposed to inherited
    bool isRenamed = false;
    bool leaving = false;
    bool hasEnded = false;
    bool hasNews = true;
    uint64_t sightings = 0;
    uint64_t ranAtSighting = 0;
    uint64_t cpuNs = 0;
    uint64_t reportedCpuNs = 0;
    uint64_t runQueueNs = 0;
    uint64_t cpuNsAtRunQueue = 0;  // its CPU time when `runQueueNs` was last read
  };

  Thread& find(pid_t tid);
  static std::string describe(pid_t tid, const Thread& thread, bool endedUnseen);
  void readClock(pid_t tid, Thread& thread);
  bool isDue(const sinks::Round& round);
  [[nodiscard]] int64_t unexplainedNs() const;
  bool readRecentThreads();
  void readAllThreads();

  std::atomic<uint64_t> childrenBusyNs_ = 0;
  std::mutex mutex_;
  std::map<pid_t, Thread> threads_;
  std::vector<pid_t> justRan_;
  std::optional<uint64_t> runQueueNs_;
  uint32_t nextId_ = 0;
  uint32_t describedIds_ = 0;  // the sinks know the threads with lower ids
  uint64_t lookedAtNs_ = 0;
  int64_t unexplainedNs_ = 0;  // as of the last time that all threads were read
  uint64_t timesReportedAtNs_ = 0;
};

}  // namespace framescope::sources
