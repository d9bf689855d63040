#include "counters/fault_alarm.h"

#include <sys/mman.h>
#include <sys/utsname.h>

#include <algorithm>

namespace framescope::counters {

namespace {

constexpr uint64_t kMostArmed = 32;
// Up to this many faults between two readings, their records cost less than a read().
constexpr uint64_t kFewFaults = 4;

constexpr Counter kFaults{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS};

bool hearsTheKernel(FaultAlarm& alarm) {
  void* fresh = mmap(nullptr, sizeof(utsname), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) return false;
  alarm.pace(0);
  const auto before = alarm.faults();
  uname(static_cast<utsname*>(fresh));
  const bool heard = before && alarm.faults() == *before + 1;
  munmap(fresh, sizeof(utsname));
  return heard;
}

}  // namespace

FaultAlarm::FaultAlarm()
    : group_({&kFaults, 1}, {.records = GroupOptions::Records::kEachCount}),
      event_(MappedEvent::create(group_, MappedEvent::Extent::kStateAndRing)) {}

std::unique_ptr<FaultAlarm> FaultAlarm::create() {
  auto alarm = std::make_unique<FaultAlarm>();
  if (!alarm->event_) return nullptr;
  // The first try is ignored, since its own code may fault.
  hearsTheKernel(*alarm);
  return hearsTheKernel(*alarm) ? std::move(alarm) : nullptr;
}

void FaultAlarm::pace(uint64_t newFaults) {
  calmReadings_ = newFaults > kFewFaults ? 0 : std::min(calmReadings_ + 1, kCalmReadings);
  const uint64_t heard = event_->head() / sizeof(perf_event_header);
  const uint64_t left = std::max(stopsAt_, heard) - heard;
  if (left > kFewFaults || (left == 0 ? calmReadings_ < kCalmReadings : newFaults > kFewFaults)) return;
  // The kernel adds this to what is left.
  if (os::systemCalls.refreshEvent(group_.files().front().fd(), static_cast<int>(kMostArmed - left)) == 0)
    stopsAt_ = heard + kMostArmed;
}

}  // namespace framescope::counters
