#pragma once

#include <functional>
#include <string>
#include <vector>

#include "counters/event.h"

namespace framescope::counters {

enum class Source : uint8_t { kNone, kPerf, kClock, kUsage };

// How one event is counted here.
struct EventStatus {
  std::string name;
  Source source = Source::kNone;
  std::string reason;  // why the source is not perf
  std::string approximate;
  bool userOnly = false;  // the kernel's share was asked for, but is hidden from us
  int group = -1;         // which hardware group counts it
};

// Events that are counted together.
struct PlannedGroup {
  struct Members {
    std::vector<Counter> counters;
    std::vector<size_t> eventOfCounter;
  };
  std::string pmu;
  std::vector<size_t> events;
  std::vector<Members> byCore;
};

struct Plan {
  std::vector<EventStatus> statuses;
  // Software events come first, in a group of their own, so multiplexing never touches them.
  std::vector<PlannedGroup> groups;
};

// Tries every event on the calling thread, and packs those that work into groups that really run.
Plan makePlan(const EventList& list, Threads threads);

// Takes the chosen events out of the plan's software group, and returns their indexes.
std::vector<size_t> takeSoftwareEvents(Plan& plan, const std::function<bool(size_t event)>& isChosen);

// Hands an event that perf cannot count to its fallback, or marks it unavailable.
void demote(EventStatus& status, const Event& event, Threads threads, std::string reason);

const char* sourceName(Source source);

}  // namespace framescope::counters
