#include "os/alarm.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <mutex>

#include "os/clock.h"
#include "os/limits.h"
#include "os/seccomp.h"

namespace framescope::os {

namespace {

// Both stay for the life of the process.
std::atomic<int> alarmsPollFd = -1;
std::atomic<const Alarm*> ownAlarm = nullptr;

}  // namespace

Alarm::Alarm(int pollFd) {
  if (!seccomp::survives({SYS_timerfd_create, SYS_timerfd_settime})) return;
  timer_ = File(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  // Each ring is reported once, so the timer need never be read.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {}};
  if (isAmongLastDescriptors(timer_.fd()) || epoll_ctl(pollFd, EPOLL_CTL_ADD, timer_.fd(), &event) != 0)
    timer_ = File();
}

Alarm::Alarm() {
  static std::once_flag once;
  std::call_once(once, [] {
    alarmsPollFd = epoll_create1(EPOLL_CLOEXEC);
    static const Alarm* const own = new Alarm(alarmsPollFd);
    if (own->timer_.isOpen()) ownAlarm = own;
  });
  timer_ = Alarm(alarmsPollFd).timer_;
}

void Alarm::set(uint64_t atNs) const {
  const itimerspec times{.it_interval = {}, .it_value = toTimespec(atNs)};
  if (timer_.isOpen()) timerfd_settime(timer_.fd(), TFD_TIMER_ABSTIME, &times, nullptr);
}

bool Alarm::waitForAny(uint64_t timeoutNs) {
  if (ownAlarm == nullptr) return false;
  std::array<epoll_event, 16> rung{};
  const auto timeoutMs = static_cast<int>((timeoutNs + 999'999) / 1'000'000);
  return epoll_wait(alarmsPollFd, rung.data(), rung.size(), timeoutMs) >= 0 || errno == EINTR;
}

void Alarm::ringNow() {
  if (const Alarm* own = ownAlarm) own->set(1);
}

}  // namespace framescope::os
