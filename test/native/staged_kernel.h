#pragma once

#include <array>

#include "counters/counter_set.h"
#include "os/system_calls.h"

namespace framescope::test {

// Puts the real system calls back when a test ends.
struct StagedKernel {
  static inline const os::SystemCalls real = os::systemCalls;

  StagedKernel() = default;
  StagedKernel(const StagedKernel&) = delete;
  StagedKernel& operator=(const StagedKernel&) = delete;
  ~StagedKernel() { os::systemCalls = real; }
};

inline counters::Event softwareEvent(const char* name, uint64_t config,
                                     counters::Fallback fallback = counters::Fallback::kNone) {
  counters::Event event;
  event.name = name;
  event.countersByCore = {{{.type = PERF_TYPE_SOFTWARE, .config = config}}};
  event.fallback = fallback;
  return event;
}

inline counters::EventList softwareEvents() {
  return {.events = {softwareEvent("task-clock", PERF_COUNT_SW_TASK_CLOCK, counters::Fallback::kCpuTime),
                     softwareEvent("alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS)}};
}

// The packed counts of what `work` does.
template <typename Work>
std::array<uint64_t, counters::kMaxEvents> measure(counters::CounterSet& counters, const Work& work) {
  std::array<uint64_t, counters::CounterSet::kMaxReadingSize> before{};
  auto after = before;
  std::array<uint64_t, counters::kMaxEvents> counts{};
  counters.readBefore(before.data());
  work();
  counters.readAfter(before.data(), after.data());
  counters.subtract(before.data(), after.data(), counts.data());
  return counts;
}

}  // namespace framescope::test
