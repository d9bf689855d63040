#include "os/service_thread.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <mutex>
#include <system_error>
#include <utility>

#include "os/alarm.h"
#include "os/clock.h"
#include "os/immortal.h"
#include "os/seccomp.h"
#include "os/threads.h"

namespace framescope::os {

namespace {

constexpr uint64_t kWaitWithoutTaskNs = 100'000'000;

// A futex word. It outlives the thread, so wake() needs no reference to it.
std::atomic<uint32_t> wakeCount = 0;
std::atomic<pid_t> newestTid = 0;

struct Holder {
  std::mutex mutex;
  std::weak_ptr<ServiceThread> thread;
};

}  // namespace

std::shared_ptr<ServiceThread> ServiceThread::acquire() {
  auto& holder = immortal<Holder>();
  const std::scoped_lock lock(holder.mutex);
  auto thread = holder.thread.lock();
  if (!thread) holder.thread = thread = std::make_shared<ServiceThread>();
  return thread;
}

void ServiceThread::wake() {
  wakeCount.fetch_add(1);
  syscall(SYS_futex, &wakeCount, FUTEX_WAKE_PRIVATE, INT_MAX);
  Alarm::ringNow();
}

pid_t ServiceThread::runningTid() { return newestTid; }

ServiceThread::ServiceThread() {
  const SignalsBlocked blocked;
  const auto entry = [](void* self) -> void* {
    static_cast<ServiceThread*>(self)->run();
    return nullptr;
  };
  const int error = pthread_create(&thread_, nullptr, entry, this);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting a thread");
  tid_.wait(0);
  newestTid = tid_.load();
}

ServiceThread::~ServiceThread() {
  stopping_ = true;
  wake();
  pthread_join(thread_, nullptr);
  pid_t own = tid_;
  newestTid.compare_exchange_strong(own, 0);
}

ServiceThread::Usage ServiceThread::usage() const {
  return {.cpuNs = cpuNs_,
          .minorFaults = minorFaults_,
          .majorFaults = majorFaults_,
          .contextSwitches = contextSwitches_,
          .settled = asleep_};
}

void ServiceThread::run() {
  writeOsName(currentTid(), kOwnThreadName);
  // A batch thread gets its fair share, but does not preempt the pipeline when it wakes.
  const sched_param priority{};
  if (seccomp::survives({SYS_sched_setscheduler})) pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
  tid_ = currentTid();
  tid_.notify_one();

  for (uint32_t seen = wakeCount, before = seen; !stopping_; before = std::exchange(seen, wakeCount)) {
    const Task task = task_;
    const uint64_t waitNs = task != nullptr ? task(seen != before) : kWaitWithoutTaskNs;
    const timespec wait = toTimespec(waitNs);
    publishUsage();
    asleep_ = true;
    if (!Alarm::waitForAny(waitNs)) syscall(SYS_futex, &wakeCount, FUTEX_WAIT_PRIVATE, seen, &wait);
    asleep_ = false;
  }
}

void ServiceThread::publishUsage() {
  rusage usage{};
  if (getrusage(RUSAGE_THREAD, &usage) != 0) return;
  cpuNs_ = readClock(CLOCK_THREAD_CPUTIME_ID).value_or(cpuNs_);
  minorFaults_ = static_cast<uint64_t>(usage.ru_minflt);
  majorFaults_ = static_cast<uint64_t>(usage.ru_majflt);
  constexpr uint64_t kComingSleep = 1;
  contextSwitches_ = static_cast<uint64_t>(usage.ru_nvcsw + usage.ru_nivcsw) + kComingSleep;
}

}  // namespace framescope::os
