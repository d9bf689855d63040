#include "counters/stand_ins.h"

#include <optional>
#include <utility>

#include "counters/count.h"

namespace framescope::counters {

namespace {

constexpr uint64_t kUsageFailed = 1;
constexpr uint64_t kOwnThreadAwake = 2;
constexpr uint64_t kThreadsMissed = 4;

// Whether any event has this source, and this fallback if one is given.
bool hasEvent(const Plan& plan, const EventList& list, Source source, std::optional<Fallback> fallback = {}) {
  for (size_t index = 0; index < list.events.size(); ++index) {
    if (plan.statuses[index].source == source && (!fallback || list.events[index].fallback == fallback)) return true;
  }
  return false;
}

}  // namespace

void StandIns::takeOver(Plan& plan, const EventList& list) {
  if (own_) {
    takeOverProcess(plan, list);
  } else {
    takeOverThread(plan, list);
  }
}

void StandIns::takeOverProcess(Plan& plan, const EventList& list) {
  if (hasEvent(plan, list, Source::kPerf)) runningThreads_ = RunningThreads::acquire(own_->tid());
  if (!runningThreads_) return;
  const auto isInUsage = [&](size_t index) { return list.events[index].fallback != Fallback::kNone; };
  for (const size_t index : takeSoftwareEvents(plan, isInUsage))
    plan.statuses[index].source = list.events[index].fallback == Fallback::kCpuTime ? Source::kClock : Source::kUsage;
}

void StandIns::takeOverThread(Plan& plan, const EventList& list) {
  // getrusage() tells of switches too, so where that is called anyway, no page is needed.
  const bool countsSwitches = hasEvent(plan, list, Source::kPerf, Fallback::kSwitches);
  const bool countsTime = hasEvent(plan, list, Source::kPerf, Fallback::kCpuTime);
  infersCpuTime_ = hasEvent(plan, list, Source::kUsage);
  if (!infersCpuTime_ && (countsSwitches || countsTime)) switchPage_ = SwitchPage::create(countsSwitches);
  if (!switchPage_) return;
  infersCpuTime_ = true;
  const auto isKnownToPage = [&](size_t index) {
    return list.events[index].fallback == Fallback::kCpuTime || list.events[index].fallback == Fallback::kSwitches;
  };
  for (const size_t index : takeSoftwareEvents(plan, isKnownToPage)) {
    if (list.events[index].fallback == Fallback::kCpuTime) {
      plan.statuses[index].source = Source::kClock;
    } else {
      members_.push_back({.event = index, .fallback = Fallback::kSwitches});
    }
  }
}

void StandIns::adopt(const std::vector<EventStatus>& statuses, const EventList& list) {
  for (size_t event = 0; event < statuses.size(); ++event) {
    const Source source = statuses[event].source;
    if (source != Source::kClock && source != Source::kUsage) continue;
    members_.push_back({.event = event, .fallback = list.events[event].fallback});
    (source == Source::kClock ? needsClock_ : needsUsage_) = true;
  }
}

inline void StandIns::readClock(Usage& usage, ThreadClock::Reading& reading, bool isFirst) {
  // Longer than these system calls take, unless the thread loses its CPU in one.
  constexpr uint64_t kInterruptedNs = 100'000;
  if (waits_ != nullptr && std::exchange(waitsStamp_, reading.stamp) != reading.stamp) {
    waits_->catchUp(reading.atNs);
    const uint64_t spentNs = os::monotonicNs() - reading.atNs;
    if (spentNs < kInterruptedNs) reading.ownNs = spentNs;
  }
  readOwnCpuTime(usage);
  // A switch during this system call belongs to no frame, and under strace there always is one.
  const uint64_t stamp = stampOf(usage);
  if (isFirst) reading.stamp = stamp;
  if (isFirst && switchPage_) usage.contextSwitches = switchPage_->switches();
  reading.resumedNs = os::monotonicNs();
  if (isFirst && waits_ != nullptr && reading.resumedNs - reading.atNs >= kInterruptedNs) {
    waits_->catchUp(reading.resumedNs);
    reading.resumedNs = os::monotonicNs();
  }
  if (!usage.failed)
    clock_.anchor({.cpuNs = usage.cpuNs, .atNs = reading.resumedNs, .resumedNs = 0, .stamp = stamp, .ownNs = 0});
}

inline void StandIns::readThread(Usage& usage, ThreadClock::Reading& reading, const Words* before) {
  reading.atNs = reading.resumedNs = os::monotonicNs();
  if (needsUsage_) readOwnFaultsAndSwitches(usage);
  if (switchPage_) usage.contextSwitches = switchPage_->switches();
  reading.stamp = stampOf(usage);
  reading.ownNs = 0;
  const uint64_t sinceNs = before != nullptr ? before->clock.resumedNs : lastReadNs_;
  if (infersCpuTime_ && clock_.knows(reading.atNs, reading.stamp, sinceNs)) {
    usage.cpuNs = clock_.cpuNsAt(reading.atNs);
    if (needsUsage_) reading.resumedNs = os::monotonicNs();
  } else if (needsClock_) {
    readClock(usage, reading, before == nullptr);
  }
  reading.cpuNs = usage.cpuNs;
  lastReadNs_ = reading.resumedNs;
}

void StandIns::read(uint64_t* totals, Words& words, const Words* before) {
  Usage usage;
  words.flags = 0;
  if (own_) {
    if (runningThreads_ && !runningThreads_->settle()) words.flags = kThreadsMissed;
    readProcessUsage(usage, *own_);
    if (runningThreads_) usage.cpuNs -= runningThreads_->spentNs();
  } else {
    readThread(usage, words.clock, before);
  }
  for (const auto [event, fallback] : members_) totals[event] = usage.get(fallback);
  words.flags |= (usage.failed ? kUsageFailed : 0U) | (usage.unsettled ? kOwnThreadAwake : 0U);
}

void StandIns::subtract(const uint64_t* totalsBefore, const Words& before, const uint64_t* totalsAfter,
                        const Words& after, uint64_t* counts) const {
  const uint64_t flags = before.flags | after.flags;
  for (const auto [event, fallback] : members_) {
    const bool isTime = fallback == Fallback::kCpuTime;
    const uint64_t value = isTime && infersCpuTime_ ? ThreadClock::between(before.clock, after.clock)
                                                    : growth(totalsBefore[event], totalsAfter[event]);
    const bool isEstimate = (flags & (isTime ? kThreadsMissed : kOwnThreadAwake)) != 0;
    counts[event] = (flags & kUsageFailed) != 0 ? count::kUnread : count::of(value, isEstimate);
  }
}

}  // namespace framescope::counters
