#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace framescope::os {

// A child process, seen from our ends of its pipes. They stay the program's, and may be closed at any time.
class PipedChild {
 public:
  // In the order of a stage's states.
  enum class State : uint8_t { kBusy, kStarved, kBlocked };

  struct Look {
    State state;
    int blockedOn = -1;  // the child's descriptor
  };

  // Our end of each of the child's descriptors, or -1 where that is no pipe.
  PipedChild(pid_t pid, std::span<const int> ends);

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Empty once it has ended.
  [[nodiscard]] std::optional<Look> look() const;

 private:
  struct Pipe {
    [[nodiscard]] int bytesWaiting(unsigned long request) const;

    int childsFd;
    int fd;
    ino_t inode;
  };

  [[nodiscard]] std::optional<int> findFullPipe() const;

  pid_t pid_;
  std::vector<Pipe> pipes_;
};

}  // namespace framescope::os
