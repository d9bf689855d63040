#include "os/fatal_signals.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "os/service_thread.h"

namespace framescope::os::fatal_signals {

namespace {

// The interrupted thread may hold a lock that the service thread needs, so the wait has an end.
constexpr int kMostWaitMs = 1000;

std::array<struct sigaction, SIGTERM + 1> earlierActions{};
std::atomic<pid_t> ownPid = 0;
std::atomic<bool> hasArrived = false;
std::atomic<bool> isReleased = false;

void holdBack(int signal, siginfo_t* info, void* context) {
  const struct sigaction& earlier = earlierActions[static_cast<size_t>(signal)];
  struct sigaction current{};
  if (sigaction(signal, nullptr, &current) == 0 && current.sa_sigaction != holdBack) {
    // A library has replaced our handler and chains to it, so we only pass the call on to the earlier one.
    if (earlier.sa_handler != SIG_DFL) earlier.sa_sigaction(signal, info, context);
    return;
  }
  // A child between fork and exec has this handler too, and no service thread.
  if (getpid() == ownPid) {
    hasArrived = true;
    ServiceThread::wake();
    for (int waitedMs = 0; waitedMs < kMostWaitMs && !isReleased; ++waitedMs) poll(nullptr, 0, 1);
  }
  sigaction(signal, &earlier, nullptr);
  static_cast<void>(raise(signal));
}

// Node's own handler runs once, to restore the terminal, and then raises the signal again.
bool endsProcess(const struct sigaction& action) {
  return action.sa_handler == SIG_DFL || (static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0;
}

}  // namespace

void intercept() {
  // The first process of a container ignores every signal that it does not handle.
  if (getpid() == 1 || ownPid.exchange(getpid()) != 0) return;
  struct sigaction ours{};
  ours.sa_sigaction = holdBack;
  ours.sa_flags = SA_SIGINFO;
  sigfillset(&ours.sa_mask);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction& earlier = earlierActions[static_cast<size_t>(signal)];
    if (sigaction(signal, nullptr, &earlier) == 0 && endsProcess(earlier)) sigaction(signal, &ours, nullptr);
  }
}

bool isHeld() { return hasArrived && !isReleased; }

void release() { isReleased = true; }

}  // namespace framescope::os::fatal_signals
