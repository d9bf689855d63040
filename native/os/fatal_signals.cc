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

void holdBack(int signal) {
  // A child between fork and exec has this handler too, and no service thread.
  if (getpid() == ownPid) {
    hasArrived = true;
    ServiceThread::wake();
    for (int waitedMs = 0; waitedMs < kMostWaitMs && !isReleased; ++waitedMs) poll(nullptr, 0, 1);
  }
  sigaction(signal, &earlierActions[static_cast<size_t>(signal)], nullptr);
  static_cast<void>(raise(signal));
}

}  // namespace

void intercept() {
  if (ownPid.exchange(getpid()) != 0) return;
  struct sigaction ours{};
  ours.sa_handler = holdBack;
  sigfillset(&ours.sa_mask);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction& earlier = earlierActions[static_cast<size_t>(signal)];
    if (sigaction(signal, nullptr, &earlier) == 0 && earlier.sa_handler != SIG_IGN) sigaction(signal, &ours, nullptr);
  }
}

bool isHeld() { return hasArrived && !isReleased; }

void release() { isReleased = true; }

}  // namespace framescope::os::fatal_signals
