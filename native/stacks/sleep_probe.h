#pragma once

#include <cstdint>
#include <optional>

#include "os/file.h"
#include "stacks/snapshot.h"

namespace framescope::stacks {

// Asks the kernel where a thread sleeps. That needs no signal, which would end some system calls early.
class SleepProbe {
 public:
  struct Sleep {
    uint64_t sp = 0;
    uint64_t pc = 0;
    std::optional<int> polledFd;  // if it waits in epoll
    uint64_t cpuNs = 0;

    // With equal CPU time, the thread has not run in between.
    bool operator==(const Sleep&) const = default;
  };

  explicit SleepProbe(pid_t tid);

  // A process that has changed its user may not open the file, and some sandboxes lack it.
  [[nodiscard]] bool isAvailable() const { return error_ == 0; }
  // The errno, if the probe is not available.
  [[nodiscard]] int error() const { return error_; }
  // Empty while the thread runs, or is ready to.
  [[nodiscard]] std::optional<Sleep> look() const;

 private:
  pid_t tid_;
  os::File file_;  // only the main thread's stays open, since descriptors are few and workers many
  int error_ = 0;
};

}  // namespace framescope::stacks
