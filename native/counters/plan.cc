#include "counters/plan.h"

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <optional>
#include <utility>

#include "counters/group.h"
#include "counters/reasons.h"
#include "os/threads.h"

namespace framescope::counters {

namespace {

PlannedGroup withEvent(PlannedGroup group, const Event& event, size_t index) {
  group.pmu = event.pmu;
  group.events.push_back(index);
  group.byCore.resize(event.countersByCore.size());
  for (size_t core = 0; core < group.byCore.size(); ++core) {
    for (const Counter& counter : event.countersByCore[core]) {
      if (counter.leads && !group.byCore[core].counters.empty()) continue;
      group.byCore[core].counters.push_back(counter);
      group.byCore[core].eventOfCounter.push_back(index);
    }
  }
  return group;
}

int openError(const Event& event) {
  for (const auto& counters : event.countersByCore) {
    if (const int error = Group(counters, {}).error()) return error;
  }
  return event.countersByCore.empty() ? EINVAL : 0;
}

// Opening proves nothing: a watchdog or a hypervisor may hold counters that the kernel believes
// free. A pinned group goes ahead of our other groups, and reads as empty if it cannot run.
std::optional<GroupReading> trialRun(const PlannedGroup& group) {
  // On a hybrid CPU a group runs only on its own kind of core, and each kind has its own number of counters.
  const bool isForOneKind = group.pmu.starts_with("cpu_");
  std::optional<GroupReading> ran;
  bool hasFailed = false;
  std::vector<bool> hasRun(group.byCore.size());
  const auto tryHere = [&] {
    for (size_t kind = 0; kind < hasRun.size() && !hasFailed; ++kind) {
      if (hasRun[kind]) continue;
      const Group trial(group.byCore[kind].counters, {.pinned = true});
      GroupReading reading{};
      hasFailed = trial.error() != 0 || !trial.read(reading);
      hasRun[kind] = reading.timeRunning > 0;
      if (hasRun[kind]) ran = reading;
    }
    return hasFailed || std::ranges::count(hasRun, false) == 0;
  };
  if (!tryHere() && (isForOneKind || hasRun.size() > 1)) os::visitCpusUntil(tryHere);
  if (hasFailed) return std::nullopt;
  // The thread may not use that kind of core now, but might later.
  if (!ran && isForOneKind) return GroupReading{.size = 1, .timeEnabled = 0, .timeRunning = 0, .values = {1}};
  return ran;
}

// Returns 0 once the event opens, narrowing it to user space if that is allowed and still true.
int makeOpenable(Event& event, EventStatus& status) {
  const int error = openError(event);
  if (error != EACCES && error != EPERM) return error;
  // getrusage() sees the faults taken inside system calls, which a narrowed counter would miss.
  const bool fallbackIsTruer = event.fallback != Fallback::kNone && event.fallback != Fallback::kCpuTime;
  if (event.needsKernel || fallbackIsTruer) return error;
  for (auto& counters : event.countersByCore) {
    for (Counter& counter : counters) {
      if (counter.excludeUser) return error;
      counter.excludeKernel = true;
    }
  }
  // The clocks take no notice of exclude_kernel when they count.
  status.userOnly = event.fallback != Fallback::kCpuTime;
  return openError(event);
}

// Returns why the event found no place, or nothing.
std::string placeHardware(std::vector<PlannedGroup>& groups, const Event& event, size_t index, bool singleGroup) {
  PlannedGroup alone = withEvent({}, event, index);
  const auto reading = trialRun(alone);
  if (!reading) {
    return "it opens but never runs: others hold the counters. Stop other profilers, and run `sudo sysctl "
           "kernel.nmi_watchdog=0`";
  }
  if (event.neverZero && reading->values[0] == 0) {
    return "the PMU accepts it but counts nothing, as under a hypervisor that only imitates one";
  }
  for (PlannedGroup& group : groups) {
    if (group.pmu != event.pmu || group.byCore.size() != alone.byCore.size()) continue;
    PlannedGroup grown = withEvent(group, event, index);
    if (trialRun(grown)) {
      group = std::move(grown);
      return {};
    }
  }
  if (singleGroup && !groups.empty()) {
    return "it does not fit the one group of level `single`. Use level `simple`, or name it in `events`";
  }
  groups.push_back(std::move(alone));
  return {};
}

// A thread's own clock is as exact as task-clock, and cheaper than a read() for that alone.
bool clockWouldDo(const PlannedGroup& software, const Plan& plan, const EventList& list) {
  return std::ranges::any_of(plan.statuses, [](const auto& status) { return status.source == Source::kUsage; }) &&
         std::ranges::all_of(software.events,
                             [&](size_t index) { return list.events[index].fallback == Fallback::kCpuTime; });
}

}  // namespace

Plan makePlan(const EventList& list, Threads threads) {
  Plan plan;
  PlannedGroup software;
  for (size_t index = 0; index < list.events.size(); ++index) {
    Event event = list.events[index];
    EventStatus& status = plan.statuses.emplace_back();
    status.name = event.name;
    status.source = Source::kPerf;
    status.approximate = event.approximate;

    std::string reason = event.unavailable;
    if (reason.empty()) {
      if (const int error = makeOpenable(event, status)) reason = explainRefusal(event, error);
    }
    if (reason.empty() && !event.pmu.empty()) {
      reason = placeHardware(plan.groups, event, index, list.singleGroup);
    }
    if (!reason.empty()) {
      demote(status, event, threads, std::move(reason));
    } else if (event.pmu.empty()) {
      software = withEvent(std::move(software), event, index);
    }
  }

  for (size_t group = 0; group < plan.groups.size(); ++group) {
    for (const size_t index : plan.groups[group].events) plan.statuses[index].group = static_cast<int>(group);
  }
  if (threads == Threads::kSelf && clockWouldDo(software, plan, list)) {
    for (const size_t index : software.events) plan.statuses[index].source = Source::kClock;
  } else if (!software.events.empty()) {
    plan.groups.insert(plan.groups.begin(), std::move(software));
  }
  return plan;
}

std::vector<size_t> takeSoftwareEvents(Plan& plan, const std::function<bool(size_t event)>& isChosen) {
  std::vector<size_t> taken;
  if (plan.groups.empty() || !plan.groups.front().pmu.empty()) return taken;
  PlannedGroup& software = plan.groups.front();
  const auto [counters, eventOfCounter] = std::exchange(software.byCore.front(), {});
  for (size_t member = 0; member < counters.size(); ++member) {
    if (isChosen(eventOfCounter[member])) continue;
    software.byCore.front().counters.push_back(counters[member]);
    software.byCore.front().eventOfCounter.push_back(eventOfCounter[member]);
  }
  std::ranges::copy_if(software.events, std::back_inserter(taken), isChosen);
  std::erase_if(software.events, isChosen);
  if (software.events.empty()) plan.groups.erase(plan.groups.begin());
  return taken;
}

void demote(EventStatus& status, const Event& event, Threads threads, std::string reason) {
  status = {};
  status.name = event.name;
  status.reason = std::move(reason);
  if (event.fallback == Fallback::kNone) return;
  status.source = event.fallback == Fallback::kCpuTime ? Source::kClock : Source::kUsage;
  if (status.source == Source::kClock && threads == Threads::kProcess) {
    status.approximate =
        "the process's CPU clock sees other running threads only at scheduler ticks, so a few milliseconds can move to "
        "the next call";
  }
}

const char* sourceName(Source source) {
  switch (source) {
    case Source::kPerf: return "perf";
    case Source::kClock: return "clock";
    case Source::kUsage: return "getrusage";
    case Source::kNone: break;
  }
  return "none";
}

}  // namespace framescope::counters
