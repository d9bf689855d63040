#include "os/child_usage.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "os/clock.h"

namespace framescope::os::child_usage {

namespace {

struct WatchedChild {
  std::atomic<pid_t> pid = 0;
  std::atomic<uint64_t> cpuNs = 0;
  std::atomic<uint64_t> peakBytes = 0;  // 0 until it has ended
};

std::array<WatchedChild, 256> watchedChildren;
std::atomic<void (*)(int)> libuvsHandler = nullptr;

void lookAtChildren() {
  for (WatchedChild& child : watchedChildren) {
    const pid_t pid = child.pid;
    siginfo_t news{};
    rusage usage{};
    // The C library's waitid lacks the last argument.
    if (pid == 0 || syscall(SYS_waitid, P_PID, pid, &news, WEXITED | WNOHANG | WNOWAIT, &usage) != 0) continue;
    if (news.si_pid != pid) continue;
    child.cpuNs = toNs(usage.ru_utime) + toNs(usage.ru_stime);
    child.peakBytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  }
}

void onChildSignal(int signal) {
  const int programsError = errno;
  lookAtChildren();
  errno = programsError;
  libuvsHandler.load()(signal);
}

// Puts our SIGCHLD handler in front of libuv's, which libuv sets anew whenever it has had no children for a moment.
void standInFront() {
  struct sigaction action{};
  if (sigaction(SIGCHLD, nullptr, &action) != 0 || (action.sa_flags & SA_SIGINFO) != 0) return;
  if (action.sa_handler == onChildSignal || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  libuvsHandler = action.sa_handler;
  action.sa_handler = onChildSignal;
  sigaction(SIGCHLD, &action, nullptr);
}

}  // namespace

void watch(pid_t child) {
  for (WatchedChild& place : watchedChildren) {
    if (place.pid != 0) continue;
    place.peakBytes = 0;
    place.pid = child;
    standInFront();
    // It may have ended already.
    lookAtChildren();
    return;
  }
}

std::optional<Usage> take(pid_t child) {
  for (WatchedChild& place : watchedChildren) {
    if (place.pid != child) continue;
    place.pid = 0;
    if (place.peakBytes != 0) return Usage{.cpuNs = place.cpuNs, .peakBytes = place.peakBytes};
  }
  return std::nullopt;
}

}  // namespace framescope::os::child_usage
