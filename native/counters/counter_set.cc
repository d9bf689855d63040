#include "counters/counter_set.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "counters/count.h"
#include "counters/process_groups.h"
#include "counters/reasons.h"
#include "counters/usage.h"

namespace framescope::counters {

namespace {

// After the events' totals, a reading has these three words for each part, then the stand-ins' flags.
enum PartWord : uint8_t { kFlags, kEnabled, kRunning, kWordsPerPart };

constexpr uint64_t kFailed = 1;
constexpr uint64_t kStaleTimes = 2;
constexpr uint64_t kUnsettled = 4;

// A hybrid CPU's groups are read one after the other, so their times never add up exactly.
constexpr int64_t kHybridSlackNs = 5000;

// A difference of two counters, or a total less our own thread's, can dip by a few counts.
uint64_t growth(uint64_t before, uint64_t after) {
  return static_cast<uint64_t>(std::max<int64_t>(static_cast<int64_t>(after - before), 0));
}

}  // namespace

CounterSet::CounterSet(const EventList& list, Threads threads)
    : threads_(threads),
      size_(list.events.size()),
      serviceThread_(threads == Threads::kProcess ? os::ServiceThread::acquire() : nullptr) {
  Plan plan = makePlan(list, threads);
  statuses_ = std::move(plan.statuses);
  const auto hardwareGroups = std::ranges::count_if(plan.groups, [](const auto& group) { return !group.pmu.empty(); });
  for (PlannedGroup& planned : plan.groups) {
    // Multiplexed and hybrid groups need current times, and inherited ones have no page to map.
    const bool mayReadInUserSpace =
        threads == Threads::kSelf && hardwareGroups == 1 && planned.pmu == "cpu" && planned.byCore.size() == 1;
    openPart(std::move(planned), list, mayReadInUserSpace && UserReader::isWorthTrying());
  }
  for (size_t event = 0; event < size_; ++event) {
    const Source source = statuses_[event].source;
    if (source == Source::kPerf) continue;
    if (source == Source::kNone) {
      unavailable_.push_back(event);
    } else {
      standIns_.push_back({.event = event, .fallback = list.events[event].fallback});
      (source == Source::kClock ? needsClock_ : needsUsage_) = true;
    }
  }
}

void CounterSet::openPart(PlannedGroup planned, const EventList& list, bool mayReadInUserSpace) {
  OpenedGroups opened = serviceThread_ ? openOnProcess(planned, serviceThread_->tid())
                                       : openOnThread(planned, {.userReads = mayReadInUserSpace});
  if (opened.error != 0 && mayReadInUserSpace) {
    mayReadInUserSpace = false;
    opened = openOnThread(planned, {});
  }
  for (const size_t index : planned.events) {
    const Event& event = list.events[index];
    if (opened.error != 0)
      demote(statuses_[index], event, threads_, explainRefusal(event, opened.error));
    else if (opened.approximate != nullptr)
      statuses_[index].approximate = opened.approximate;
  }
  if (opened.error != 0) return;
  auto userReader = mayReadInUserSpace ? UserReader::create(opened.groups.front()) : nullptr;
  parts_.push_back(
      {.planned = std::move(planned), .groups = std::move(opened.groups), .userReader = std::move(userReader)});
}

bool CounterSet::readsInUserSpace() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.userReader != nullptr; });
}

void CounterSet::readBefore(uint64_t* reading) const {
  if (!standIns_.empty()) readStandIns(reading);
  for (size_t index = 0; index < parts_.size(); ++index) readPart(index, reading);
}

void CounterSet::readAfter(uint64_t* reading) const {
  for (size_t index = parts_.size(); index-- > 0;) readPart(index, reading);
  if (!standIns_.empty()) readStandIns(reading);
}

void CounterSet::readPart(size_t index, uint64_t* reading) const {
  const Part& part = parts_[index];
  uint64_t* words = reading + size_ + (index * kWordsPerPart);
  words[kFlags] = words[kEnabled] = words[kRunning] = 0;
  for (const size_t event : part.planned.events) reading[event] = 0;

  size_t core = 0;
  for (const Group& group : part.groups) {
    GroupReading raw;
    if (part.userReader && part.userReader->read(raw)) {
      words[kFlags] |= kStaleTimes;
    } else if (!group.read(raw)) {
      words[kFlags] |= kFailed;
      return;
    }
    // A thread's groups for the kinds of core are all enabled all the time, and take turns to run.
    if (core == 0) words[kEnabled] += raw.timeEnabled;
    words[kRunning] += raw.timeRunning;
    const auto& members = part.planned.byCore[core];
    for (size_t member = 0; member < members.counters.size(); ++member) {
      const uint64_t value = raw.values[member];
      reading[members.eventOfCounter[member]] += value * static_cast<uint64_t>(members.counters[member].weight);
    }
    if (++core == part.planned.byCore.size()) core = 0;
  }
}

void CounterSet::readStandIns(uint64_t* reading) const {
  Usage usage;
  if (needsUsage_) readFaultsAndSwitches(usage, serviceThread_.get());
  if (needsClock_) readCpuTime(usage, serviceThread_.get());
  for (const StandIn& standIn : standIns_) reading[standIn.event] = usage.get(standIn.fallback);
  reading[readingSize() - 1] = (usage.failed ? kFailed : 0) | (usage.unsettled ? kUnsettled : 0);
}

void CounterSet::subtract(const uint64_t* before, const uint64_t* after, uint64_t* counts) {
  for (size_t index = 0; index < parts_.size(); ++index) subtractPart(index, before, after, counts);
  for (const size_t event : unavailable_) counts[event] = count::kUnread;
  for (const auto [event, fallback] : standIns_) {
    const uint64_t flags = before[readingSize() - 1] | after[readingSize() - 1];
    const bool estimated = (flags & kUnsettled) != 0 && fallback != Fallback::kCpuTime;
    counts[event] = (flags & kFailed) != 0 ? count::kUnread : count::of(growth(before[event], after[event]), estimated);
  }
}

void CounterSet::subtractPart(size_t index, const uint64_t* before, const uint64_t* after, uint64_t* counts) {
  Part& part = parts_[index];
  const auto& events = part.planned.events;
  const size_t words = size_ + (index * kWordsPerPart);
  const uint64_t flags = before[words + kFlags] | after[words + kFlags];
  const auto enabled = static_cast<int64_t>(after[words + kEnabled] - before[words + kEnabled]);
  const auto running = static_cast<int64_t>(after[words + kRunning] - before[words + kRunning]);
  const int64_t slack = part.planned.byCore.size() > 1 && running > 0 ? kHybridSlackNs : 0;
  const bool ranThroughout = part.planned.pmu.empty() || enabled - running <= slack;

  if ((flags & kFailed) != 0) {
    for (const size_t event : events) counts[event] = count::kUnread;
  } else if (ranThroughout) {
    for (const size_t event : events) counts[event] = count::of(growth(before[event], after[event]), false);
  } else if (running <= 0 || (flags & kStaleTimes) != 0) {
    // Stale times show that the group was displaced, but cannot scale it. From now on use read().
    if ((flags & kStaleTimes) != 0) part.userReader.reset();
    for (const size_t event : events) counts[event] = count::kDidNotRun;
  } else {
    const double scale = static_cast<double>(enabled) / static_cast<double>(running);
    for (const size_t event : events) {
      const double scaled = static_cast<double>(growth(before[event], after[event])) * scale;
      counts[event] = count::of(static_cast<uint64_t>(std::llround(scaled)), true);
    }
  }
}

}  // namespace framescope::counters
