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

inline perf::Event softwareEvent(const char* name, uint64_t config, perf::Fallback fallback = perf::Fallback::kNone) {
  perf::Event event;
  event.name = name;
  event.countersByCore = {{{.type = PERF_TYPE_SOFTWARE, .config = config}}};
  event.fallback = fallback;
  return event;
}

inline perf::EventList softwareEvents() {
  return {.events = {softwareEvent("task-clock", PERF_COUNT_SW_TASK_CLOCK, perf::Fallback::kCpuTime),
                     softwareEvent("alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS)}};
}

// The packed counts of what `work` does.
template <typename Work>
std::array<uint64_t, perf::kMaxEvents> measure(perf::CounterSet& counters, const Work& work) {
  std::array<uint64_t, perf::CounterSet::kMaxReadingSize> before{};
  auto after = before;
  std::array<uint64_t, perf::kMaxEvents> counts{};
  counters.readBefore(before.data());
  work();
  counters.readAfter(after.data());
  counters.subtract(before.data(), after.data(), counts.data());
  return counts;
}

}  // namespace framescope::test
