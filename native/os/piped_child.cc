#include "os/piped_child.h"

#include <sys/ioctl.h>
#include <sys/stat.h>

#include "os/threads.h"

namespace framescope::os {

namespace {

// Less than this may be a few lines that nobody cares to read.
constexpr int kBacklogBytes = 16384;

ino_t inodeOf(int fd) {
  struct stat status{};
  return fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

PipedChild::End::End(int descriptor) : fd(descriptor), inode(inodeOf(descriptor)) {}

bool PipedChild::End::holdsBacklog(unsigned long request) const {
  int bytes = 0;
  return inode != 0 && inodeOf(fd) == inode && ioctl(fd, request, &bytes) == 0 && bytes >= kBacklogBytes;
}

PipedChild::PipedChild(pid_t pid, int inputFd, int outputFd) : pid_(pid), input_(inputFd), output_(outputFd) {}

std::optional<PipedChild::State> PipedChild::look() const {
  if (isProcessRunning(pid_)) return State::kBusy;
  if (const auto cpu = processCpu(pid_); !cpu || cpu->hasEnded) return std::nullopt;
  // Node's pipes are sockets, which tell how much has not been read on either side.
  if (output_.holdsBacklog(FIONREAD)) return State::kBlocked;
  // A child that leaves its input waiting has something else to do, such as a GPU's work or an upload.
  return input_.holdsBacklog(TIOCOUTQ) ? State::kBusy : State::kStarved;
}

}  // namespace framescope::os
