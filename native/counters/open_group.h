#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "counters/fault_alarm.h"
#include "counters/group.h"
#include "counters/plan.h"
#include "counters/running_threads.h"
#include "counters/user_reader.h"

namespace framescope::counters {

// One planned group, open on every thread and kind of core that it covers. It makes a read() only for what it
// cannot know otherwise.
class OpenGroup {
 public:
  // Its words of a reading.
  struct Words {
    uint64_t flags;
    uint64_t enabledNs;
    uint64_t runningNs;
  };
  static constexpr size_t kWords = sizeof(Words) / sizeof(uint64_t);

  OpenGroup(PlannedGroup planned, std::vector<Group> groups);

  // For one thread's hardware group.
  void tryUserReads() { userReader_ = UserReader::create(kernelGroups_.front().group); }
  // For one thread's software group, if it counts only faults.
  void tryFaultAlarm();
  // For a process's group.
  void skipIdleThreads(RunningThreads& threads);

  [[nodiscard]] bool readsInUserSpace() const { return userReader_ != nullptr; }
  [[nodiscard]] bool isHardware() const { return !planned_.pmu.empty(); }

  void read(uint64_t* totals, Words& words);
  void subtract(const uint64_t* totalsBefore, const Words& before, const uint64_t* totalsAfter, const Words& after,
                uint64_t* counts);

 private:
  struct KernelGroup {
    Group group;
    std::shared_ptr<const ThreadDiary> diary;
    std::optional<uint64_t> readAtRest;  // the diary's stamp at `last`
    GroupReading last{};
  };

  // Null if it cannot be read.
  const GroupReading* readAfterFaults(KernelGroup& kernel);
  static const GroupReading* readUnlessIdle(KernelGroup& kernel);

  PlannedGroup planned_;
  std::vector<KernelGroup> kernelGroups_;
  std::unique_ptr<UserReader> userReader_;
  std::unique_ptr<FaultAlarm> alarm_;
  std::optional<uint64_t> heardAtLast_;    // the alarm's count at `last`
  bool countsAsAlarm_ = false;             // it has one counter, of all faults
  std::unique_ptr<std::mutex> lastMutex_;  // guards each `last` of a process's group, which any thread may read
};

}  // namespace framescope::counters
