#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace framescope::os {

// A child process, seen from our ends of its stdin and stdout. They stay the program's, and may be closed at any time.
class PipedChild {
 public:
  // In the order of a stage's states.
  enum class State : uint8_t { kBusy, kStarved, kBlocked };

  // A descriptor is -1 where there is no pipe.
  PipedChild(pid_t pid, int inputFd, int outputFd);

  // Empty once it has ended.
  [[nodiscard]] std::optional<State> look() const;

 private:
  struct End {
    explicit End(int descriptor);
    [[nodiscard]] bool holdsBacklog(unsigned long request) const;

    int fd;
    ino_t inode;
  };

  pid_t pid_;
  End input_;
  End output_;
};

}  // namespace framescope::os
