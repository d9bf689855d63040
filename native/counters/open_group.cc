#include "counters/open_group.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "counters/count.h"
#include "counters/usage.h"

namespace framescope::counters {

namespace {

enum GroupFlag : uint8_t { kReadFailed = 1, kStaleTimes = 2 };

// A hybrid CPU's groups are read one after the other, so their times never add up exactly.
constexpr int64_t kHybridSlackNs = 5000;

bool countsFaults(const Counter& counter) {
  return counter.type == PERF_TYPE_SOFTWARE &&
         (counter.config == PERF_COUNT_SW_PAGE_FAULTS || counter.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
          counter.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

}  // namespace

OpenGroup::OpenGroup(PlannedGroup planned, std::vector<Group> groups) : planned_(std::move(planned)) {
  kernelGroups_.reserve(groups.size());
  for (Group& group : groups) kernelGroups_.push_back({.group = std::move(group), .diary = {}, .readAtRest = {}});
}

void OpenGroup::tryFaultAlarm() {
  const auto& counters = planned_.byCore.front().counters;
  if (std::ranges::all_of(counters, countsFaults)) alarm_ = FaultAlarm::create();
  const Counter& first = counters.front();
  countsAsAlarm_ =
      counters.size() == 1 && first.config == PERF_COUNT_SW_PAGE_FAULTS && !first.excludeUser && !first.excludeKernel;
}

void OpenGroup::skipIdleThreads(RunningThreads& threads) {
  lastMutex_ = std::make_unique<std::mutex>();
  for (KernelGroup& kernel : kernelGroups_) kernel.diary = threads.diaryOf(kernel.group.tid());
}

inline const GroupReading* OpenGroup::readAfterFaults(KernelGroup& kernel) {
  const auto heard = alarm_->faults();
  if (heard && heard == heardAtLast_) [[likely]]
    return &kernel.last;
  if (heard && heardAtLast_ && countsAsAlarm_) {
    const uint64_t newFaults = *heard - *heardAtLast_;
    kernel.last.values[0] += newFaults;
    heardAtLast_ = heard;
    alarm_->pace(newFaults);
    return &kernel.last;
  }
  const auto most = [&] {
    return *std::max_element(kernel.last.values.data(), &kernel.last.values[kernel.group.files().size()]);
  };
  const uint64_t before = most();
  const bool isRead = kernel.group.read(kernel.last);
  // A fault during the read may or may not be in its result.
  heardAtLast_ = isRead && alarm_->faults() == heard ? heard : std::nullopt;
  alarm_->pace(most() - before);
  return isRead ? &kernel.last : nullptr;
}

const GroupReading* OpenGroup::readUnlessIdle(KernelGroup& kernel) {
  const auto stamp = kernel.diary ? kernel.diary->restStamp() : std::nullopt;
  if (stamp && stamp == kernel.readAtRest) return &kernel.last;
  const bool isRead = kernel.group.read(kernel.last);
  kernel.readAtRest = isRead ? stamp : std::nullopt;
  return isRead ? &kernel.last : nullptr;
}

void OpenGroup::read(uint64_t* totals, Words& words) {
  words = {};
  for (const size_t event : planned_.events) totals[event] = 0;
  // A thread that finds the last readings in use makes its own, and does not wait.
  const auto lock = lastMutex_ ? std::unique_lock(*lastMutex_, std::try_to_lock) : std::unique_lock<std::mutex>();

  size_t core = 0;
  for (KernelGroup& kernel : kernelGroups_) {
    GroupReading fresh;
    const GroupReading* raw = &fresh;
    if (alarm_) {
      raw = readAfterFaults(kernel);
    } else if (lock) {
      raw = readUnlessIdle(kernel);
    } else if (userReader_ && userReader_->read(fresh)) {
      words.flags |= kStaleTimes;
    } else if (!kernel.group.read(fresh)) {
      raw = nullptr;
    }
    if (raw == nullptr) {
      words.flags |= kReadFailed;
      return;
    }
    // A thread's groups for the kinds of core are all enabled all the time, and take turns to run.
    if (core == 0) words.enabledNs += raw->timeEnabled;
    words.runningNs += raw->timeRunning;
    const auto& members = planned_.byCore[core];
    for (size_t member = 0; member < members.counters.size(); ++member)
      totals[members.eventOfCounter[member]] +=
          raw->values[member] * static_cast<uint64_t>(members.counters[member].weight);
    if (++core == planned_.byCore.size()) core = 0;
  }
}

void OpenGroup::subtract(const uint64_t* totalsBefore, const Words& before, const uint64_t* totalsAfter,
                         const Words& after, uint64_t* counts) {
  const auto& events = planned_.events;
  const uint64_t flags = before.flags | after.flags;
  const auto enabled = static_cast<int64_t>(after.enabledNs - before.enabledNs);
  const auto running = static_cast<int64_t>(after.runningNs - before.runningNs);
  const int64_t slack = planned_.byCore.size() > 1 && running > 0 ? kHybridSlackNs : 0;
  const bool ranThroughout = !isHardware() || enabled - running <= slack;

  if ((flags & kReadFailed) != 0) {
    for (const size_t event : events) counts[event] = count::kUnread;
  } else if (ranThroughout) {
    for (const size_t event : events) counts[event] = count::of(growth(totalsBefore[event], totalsAfter[event]), false);
  } else if (running <= 0 || (flags & kStaleTimes) != 0) {
    // Stale times show that the group was displaced, but cannot scale it. From now on use read().
    if ((flags & kStaleTimes) != 0) userReader_.reset();
    for (const size_t event : events) counts[event] = count::kDidNotRun;
  } else {
    const double scale = static_cast<double>(enabled) / static_cast<double>(running);
    for (const size_t event : events) {
      const double scaled = static_cast<double>(growth(totalsBefore[event], totalsAfter[event])) * scale;
      counts[event] = count::of(static_cast<uint64_t>(std::llround(scaled)), true);
    }
  }
}

}  // namespace framescope::counters
