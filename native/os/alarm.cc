#include "os/alarm.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <span>

#include "os/clock.h"
#include "os/limits.h"
#include "os/seccomp.h"

namespace framescope::os {

namespace {

constexpr uint64_t kUnused = 0;
constexpr uint64_t kAtOnce = 1;
constexpr uint64_t kNever = UINT64_MAX;

// When each alarm rings. The first entry belongs to ringNow().
std::array<std::atomic<uint64_t>, 1024> times{};
std::atomic<size_t> timesInUse = 1;
// Both stay for the life of the process.
std::atomic<int> timerFd = -1;
std::atomic<int> pollFd = -1;

void makeTimer() {
  if (!seccomp::survives({SYS_timerfd_create, SYS_timerfd_settime})) return;
  const int poll = epoll_create1(EPOLL_CLOEXEC);
  const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  // Each ring is reported once, so the timer need never be read.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {}};
  if (isAmongLastDescriptors(timer) || epoll_ctl(poll, EPOLL_CTL_ADD, timer, &event) != 0) {
    close(timer);
    close(poll);
    return;
  }
  pollFd = poll;
  timerFd = timer;
}

uint64_t earliestNs() {
  uint64_t earliest = kNever;
  for (const auto& time : std::span(times).first(timesInUse)) {
    if (const uint64_t atNs = time; atNs != kUnused) earliest = std::min(earliest, atNs);
  }
  return earliest;
}

// Two threads may set the timer at once. Each looks again afterwards, so the last to set it leaves it right.
void setTimer() {
  for (uint64_t setNs = kUnused, atNs = earliestNs(); atNs != setNs; atNs = earliestNs()) {
    setNs = atNs;
    const itimerspec value{.it_interval = {}, .it_value = atNs == kNever ? timespec() : toTimespec(atNs)};
    timerfd_settime(timerFd, TFD_TIMER_ABSTIME, &value, nullptr);
  }
}

}  // namespace

Alarm::Alarm() {
  static std::once_flag once;
  std::call_once(once, makeTimer);
  for (size_t index = 1; index < times.size() && timerFd >= 0; ++index) {
    if (uint64_t unused = kUnused; !times[index].compare_exchange_strong(unused, kNever)) continue;
    for (size_t count = timesInUse; count <= index && !timesInUse.compare_exchange_weak(count, index + 1);) continue;
    ringsAtNs_ = &times[index];
    return;
  }
}

Alarm::~Alarm() {
  if (ringsAtNs_ != nullptr) *ringsAtNs_ = kUnused;
}

void Alarm::set(uint64_t atNs) const {
  if (ringsAtNs_ == nullptr) return;
  *ringsAtNs_ = std::max(atNs, kAtOnce);
  setTimer();
}

bool Alarm::waitForAny(uint64_t timeoutNs) {
  if (timerFd < 0) return false;
  epoll_event rung{};
  const int count = epoll_wait(pollFd, &rung, 1, static_cast<int>((timeoutNs + 999'999) / 1'000'000));
  if (count <= 0) return count == 0 || errno == EINTR;
  const uint64_t nowNs = monotonicNs();
  for (auto& time : std::span(times).first(timesInUse)) {
    if (uint64_t atNs = time; atNs != kUnused && atNs <= nowNs) time.compare_exchange_strong(atNs, kNever);
  }
  setTimer();
  return true;
}

void Alarm::ringNow() {
  if (timerFd < 0) return;
  times.front() = kAtOnce;
  setTimer();
}

}  // namespace framescope::os
