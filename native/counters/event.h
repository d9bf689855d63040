#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace framescope::counters {

constexpr size_t kMaxEvents = 64;

enum class Threads : uint8_t { kSelf, kProcess };

// What can stand in for an event when perf_event_open cannot count it truly.
enum class Fallback : uint8_t { kNone, kCpuTime, kFaults, kMinorFaults, kMajorFaults, kSwitches };

// One kernel counter.
struct Counter {
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  uint64_t config2 = 0;
  bool excludeUser = false;
  bool excludeKernel = false;
  int32_t weight = 1;  // in its event's sum
  bool leads = false;  // it must be the first of its group, which needs it only once
};

// What the user named: the sum, or difference, of one or more counters.
struct Event {
  std::string name;
  // Only events of one PMU can share a group. Software events have none.
  std::string pmu;
  // One list for each kind of core; two on a hybrid CPU.
  std::vector<std::vector<Counter>> countersByCore;
  Fallback fallback = Fallback::kNone;
  // It happens in the kernel, so excluding the kernel would give a false 0.
  bool needsKernel = false;
  // Any running code raises it, so a 0 exposes a PMU that only pretends to count.
  bool neverZero = false;
  std::string unavailable;  // a reason known without trying
  std::string approximate;  // how it differs from what its name promises
};

struct EventList {
  std::vector<Event> events;
  // Drop what does not fit the PMU at once, instead of multiplexing.
  bool singleGroup = false;

  // Equal for lists that count the same.
  [[nodiscard]] std::string signature() const {
    std::string text = singleGroup ? "single" : "any";
    for (const Event& event : events) text += "\n" + event.name;
    return text;
  }
};

}  // namespace framescope::counters
