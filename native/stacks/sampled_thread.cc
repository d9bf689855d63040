#include "stacks/sampled_thread.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "os/threads.h"

namespace framescope::stacks {

namespace {

// The tick of a kernel built with the lowest rate, 100 Hz.
constexpr uint64_t kLongestTickNs = 10'000'000;
constexpr uint32_t kLooksBeforeClosing = 10;

}  // namespace

SampledThread::SampledThread(pid_t tid, uint64_t periodNs, PerfProbe::Room room, SignalPool& pool)
    : tid_(tid),
      periodNs_(periodNs),
      room_(room),
      pool_(pool),
      perf_(PerfProbe::open(tid, periodNs, room)),
      longestPeriodNs_(periodNs) {
  if (!perf_) startTimer();
  if (perf_ && (tid != getpid() || !perf_->seesKernel())) perf_->closeDescriptor();
}

// A worker keeps its event's descriptor only while it is hurried, so setting the period may need a new event.
void SampledThread::setPerfsPeriod() {
  longestPeriodNs_ = periodNs_;
  if (perf_->canSetPeriod()) {
    perf_->setPeriod(periodAt(pace_));
    return;
  }
  perf_.reset();
  perf_ = PerfProbe::open(tid_, periodAt(pace_), room_);
  perfCpuNs_ = 0;
  if (!perf_) startTimer();
}

uint64_t SampledThread::periodAt(Pace pace) const {
  return pace == Pace::kHurried ? std::min(periodNs_, kHurriedPeriodNs) : periodNs_;
}

void SampledThread::startTimer() {
  timerCpuNs_ = os::threadCpuNs(tid_).value_or(0);
  timer_ = TimerProbe::open(tid_, pool_);
  if (timer_) timer_->setPeriod(periodAt(pace_));
}

void SampledThread::setPace(Pace pace) {
  const Pace before = std::exchange(pace_, pace);
  const bool hasNewPeriod = periodAt(before) != periodAt(pace);
  if (perf_ && perf_->seesKernel()) {
    calmLooks_ = pace == Pace::kHurried ? 0 : calmLooks_ + 1;
    if (calmLooks_ == kLooksBeforeClosing && tid_ != getpid()) perf_->closeDescriptor();
    if (hasNewPeriod) setPerfsPeriod();
    return;
  }
  // Where perf may not see the kernel, a timer takes over while the thread is overdue. That sees system calls and
  // faults.
  if (perf_ && pace == Pace::kOrdinary) timer_.reset();
  // A new period would cancel a signal that is pending in a long system call, so slowing down waits for that signal.
  const bool wasOwed = std::exchange(isSlowingOwed_, pace == Pace::kOverdue && (hasNewPeriod || isSlowingOwed_));
  if (timer_ && !isSlowingOwed_ && (hasNewPeriod || wasOwed)) timer_->setPeriod(periodAt(pace));
  if (perf_ && before == Pace::kOrdinary && pace != before) startTimer();
}

uint64_t SampledThread::weigh(Snapshot& snapshot, Readable& memory) {
  uint64_t& lastCpuNs = snapshot.isFromTimer ? timerCpuNs_ : perfCpuNs_;
  if (snapshot.cpuNs <= lastCpuNs) return 0;
  const uint64_t ranNs = snapshot.cpuNs - std::exchange(lastCpuNs, snapshot.cpuNs);
  // More than a period means that samples were lost or hidden, and this one says nothing of those.
  if (!snapshot.isFromTimer) {
    const uint64_t mostNs = std::exchange(longestPeriodNs_, perf_ && perf_->seesKernel() ? periodAt(pace_) : periodNs_);
    return timer_ ? 0 : std::min(ranNs, mostNs);
  }
  if (timer_ && std::exchange(isSlowingOwed_, false)) timer_->setPeriod(periodAt(pace_));
  // A signal waits for the end of a system call, however long that takes.
  if (!followsSystemCall(memory, snapshot.registers.pc)) return std::min(ranNs, periodNs_ + kLongestTickNs);
  snapshot.state = ThreadState::kKernel;
  return ranNs;
}

}  // namespace framescope::stacks
