#include "os/piped_child.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/processes.h"

namespace framescope::os {

namespace {

// Less than this may be a few lines that nobody cares to read.
constexpr int kBacklogBytes = 16384;

ino_t inodeOf(int fd) {
  struct stat status{};
  return fd >= 0 && fstat(fd, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

// Node's pipes are sockets, which tell how much has not been read on either side.
int PipedChild::Pipe::bytesWaiting(unsigned long request) const {
  int bytes = 0;
  return inodeOf(fd) == inode && ioctl(fd, request, &bytes) == 0 ? bytes : 0;
}

PipedChild::PipedChild(pid_t pid, std::span<const int> ends) : pid_(pid) {
  for (int childsFd = 0; const int fd : ends) {
    if (const ino_t inode = inodeOf(fd)) pipes_.push_back({.childsFd = childsFd, .fd = fd, .inode = inode});
    ++childsFd;
  }
}

// The bytes alone cannot tell that a socket is full, since a few hundred small writes fill it too.
std::optional<int> PipedChild::findFullPipe() const {
  for (const Pipe& pipe : pipes_) {
    const int bytes = pipe.bytesWaiting(FIONREAD);
    // A child may also wait for room in a poll, but it seldom logs that way.
    if (bytes >= kBacklogBytes && pipe.childsFd != STDERR_FILENO) return pipe.childsFd;
    if (bytes > 0 && sleepsInWrite(pid_, pipe.childsFd).value_or(bytes >= kBacklogBytes)) return pipe.childsFd;
  }
  return std::nullopt;
}

std::optional<PipedChild::Look> PipedChild::look() const {
  if (isProcessRunning(pid_)) return Look{.state = State::kBusy};
  if (const auto stat = readProcessStat(pid_); !stat || stat->hasEnded()) return std::nullopt;
  if (const auto full = findFullPipe()) return Look{.state = State::kBlocked, .blockedOn = *full};
  // A child that leaves its input waiting has something else to do, such as a GPU's work or an upload.
  const bool hasInput =
      std::ranges::any_of(pipes_, [](const Pipe& pipe) { return pipe.bytesWaiting(TIOCOUTQ) >= kBacklogBytes; });
  return Look{.state = hasInput ? State::kBusy : State::kStarved};
}

}  // namespace framescope::os
