#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What /proc tells of other processes of the same user. None of it stops them.
namespace framescope::os {

// The figures of a process, or of one of its threads.
struct TaskStat {
  std::string name;
  char state = 0;
  // These three are exact to a tick, which is 10 ms.
  uint64_t userNs = 0;
  uint64_t kernelNs = 0;
  uint64_t childrenNs = 0;  // of those that it has waited for
  uint64_t threads = 0;
  uint64_t startTicks = 0;  // tells it from a later one with the same id
  uint64_t stackStart = 0;  // changes when it runs another program
  uint64_t firstBreak = 0;  // where brk() began to give memory

  // On a CPU, ready for one, or waiting for a disk.
  [[nodiscard]] bool isRunning() const { return state == 'R' || state == 'D'; }
  [[nodiscard]] bool hasEnded() const { return state == 'Z'; }
};

// These two are empty once it is gone.
std::optional<TaskStat> readProcessStat(pid_t pid);
std::optional<TaskStat> readThreadStat(const std::string& process, pid_t tid);

// The processes that one thread has started, and that nobody has waited for yet.
std::vector<pid_t> childrenOf(const std::string& process, pid_t tid);

// Where a link such as `exe` or `ns/mnt` in its folder points. Empty if that cannot be read.
std::string readProcessLink(const std::string& process, const char* link);

// Whether any thread of a process, or of its descendants, is running.
bool isProcessRunning(pid_t pid);

// Whether one of those threads sleeps in a write to this descriptor, or to a copy of it. Nothing where that is hidden.
std::optional<bool> sleepsInWrite(pid_t pid, int descriptor);

struct ProcessCpu {
  uint64_t ns;  // with that of the children that it has waited for
  bool hasEnded;
};
// Empty once its parent has waited for it.
std::optional<ProcessCpu> processCpu(pid_t pid);

}  // namespace framescope::os
