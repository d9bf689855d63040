#pragma once

#include <memory>
#include <vector>

#include "counters/plan.h"
#include "counters/running_threads.h"
#include "counters/switch_page.h"
#include "counters/thread_clock.h"
#include "counters/thread_waits.h"
#include "counters/usage.h"
#include "os/service_thread.h"

namespace framescope::counters {

// CPU time, faults and switches, where they come from the kernel's own accounts and not from a group's read().
// That is where perf_event_open refuses them, and where it is cheaper.
class StandIns {
 public:
  // Its words of a reading.
  struct Words {
    ThreadClock::Reading clock;
    uint64_t flags;
  };
  static constexpr size_t kWords = sizeof(Words) / sizeof(uint64_t);

  // With `own`, it counts the whole process except that thread. Otherwise it counts the calling thread.
  explicit StandIns(std::shared_ptr<os::ServiceThread> own) : own_(std::move(own)) {}

  // Takes over the events of the plan's software group that it can count as exactly, and more cheaply.
  void takeOver(Plan& plan, const EventList& list);
  // Call it once the statuses are final.
  void adopt(const std::vector<EventStatus>& statuses, const EventList& list);

  // Call it in place of takeOver() and adopt(), for a set without events.
  void keepClockOnly() {
    switchPage_ = SwitchPage::create(false);
    needsUsage_ = !switchPage_;
    needsClock_ = infersCpuTime_ = true;
  }

  // From now on, each reading brings `waits` up to date. False if these events do not tell of CPU time and switches.
  bool keepUp(ThreadWaits& waits) {
    if (infersCpuTime_ && needsClock_) waits_ = &waits;
    return waits_ != nullptr;
  }

  [[nodiscard]] bool isEmpty() const { return members_.empty() && !runningThreads_ && !needsClock_; }
  [[nodiscard]] RunningThreads* runningThreads() const { return runningThreads_.get(); }

  // `before` is the call's first reading if this is its last, and otherwise null.
  void read(uint64_t* totals, Words& words, const Words* before);
  void subtract(const uint64_t* totalsBefore, const Words& before, const uint64_t* totalsAfter, const Words& after,
                uint64_t* counts) const;

 private:
  struct Member {
    size_t event;
    Fallback fallback;
  };

  void takeOverProcess(Plan& plan, const EventList& list);
  void takeOverThread(Plan& plan, const EventList& list);
  void readThread(Usage& usage, ThreadClock::Reading& reading, const Words* before);
  void readClock(Usage& usage, ThreadClock::Reading& reading, bool isFirst);
  [[nodiscard]] uint64_t stampOf(const Usage& usage) const {
    return switchPage_ ? switchPage_->stamp() : usage.contextSwitches;
  }

  std::vector<Member> members_;
  std::unique_ptr<SwitchPage> switchPage_;
  ThreadClock clock_;
  uint64_t lastReadNs_ = 0;
  ThreadWaits* waits_ = nullptr;
  uint64_t waitsStamp_ = UINT64_MAX;
  bool needsClock_ = false;
  bool needsUsage_ = false;
  bool infersCpuTime_ = false;
  std::shared_ptr<os::ServiceThread> own_;
  std::shared_ptr<RunningThreads> runningThreads_;
};

}  // namespace framescope::counters
