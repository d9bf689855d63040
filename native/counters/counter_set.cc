#include "counters/counter_set.h"

#include <algorithm>
#include <utility>

#include "counters/count.h"
#include "counters/process_groups.h"
#include "counters/reasons.h"

namespace framescope::counters {

CounterSet::CounterSet(const EventList& list, Threads threads, Shortcuts shortcuts)
    : threads_(threads),
      size_(list.events.size()),
      serviceThread_(threads == Threads::kProcess ? os::ServiceThread::acquire() : nullptr),
      standIns_(serviceThread_) {
  Plan plan = makePlan(list, threads);
  if (shortcuts == Shortcuts::kTried) standIns_.takeOver(plan, list);
  statuses_ = std::move(plan.statuses);
  const auto hardwareGroups = std::ranges::count_if(plan.groups, [](const auto& group) { return !group.pmu.empty(); });
  for (PlannedGroup& planned : plan.groups) {
    // Multiplexed and hybrid groups need current times, and inherited ones have no page to map.
    const bool mayReadInUserSpace =
        threads == Threads::kSelf && hardwareGroups == 1 && planned.pmu == "cpu" && planned.byCore.size() == 1;
    open(std::move(planned), list, mayReadInUserSpace && UserReader::isWorthTrying(), shortcuts);
  }
  standIns_.adopt(statuses_, list);
  for (size_t event = 0; event < size_; ++event) {
    if (statuses_[event].source == Source::kNone) unavailable_.push_back(event);
  }
}

void CounterSet::open(PlannedGroup planned, const EventList& list, bool mayReadInUserSpace, Shortcuts shortcuts) {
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
  OpenGroup& group = groups_.emplace_back(std::move(planned), std::move(opened.groups));
  if (mayReadInUserSpace) group.tryUserReads();
  if (RunningThreads* threads = standIns_.runningThreads()) group.skipIdleThreads(*threads);
  if (group.isHardware()) return;
  ++softwareGroups_;
  if (shortcuts == Shortcuts::kTried && threads_ == Threads::kSelf) group.tryFaultAlarm();
}

bool CounterSet::readsInUserSpace() const { return std::ranges::any_of(groups_, &OpenGroup::readsInUserSpace); }

void CounterSet::readBefore(uint64_t* reading) {
  for (size_t group = 0; group < softwareGroups_; ++group) groups_[group].read(reading, groupWords(reading, group));
  if (!standIns_.isEmpty()) standIns_.read(reading, standInWords(reading), nullptr);
  for (size_t group = softwareGroups_; group < groups_.size(); ++group)
    groups_[group].read(reading, groupWords(reading, group));
}

void CounterSet::readAfter(const uint64_t* before, uint64_t* reading) {
  for (size_t group = groups_.size(); group-- > softwareGroups_;)
    groups_[group].read(reading, groupWords(reading, group));
  if (!standIns_.isEmpty()) standIns_.read(reading, standInWords(reading), &standInWords(before));
  for (size_t group = 0; group < softwareGroups_; ++group) groups_[group].read(reading, groupWords(reading, group));
}

void CounterSet::subtract(const uint64_t* before, const uint64_t* after, uint64_t* counts) {
  for (size_t group = 0; group < groups_.size(); ++group)
    groups_[group].subtract(before, groupWords(before, group), after, groupWords(after, group), counts);
  for (const size_t event : unavailable_) counts[event] = count::kUnread;
  standIns_.subtract(before, standInWords(before), after, standInWords(after), counts);
}

}  // namespace framescope::counters
