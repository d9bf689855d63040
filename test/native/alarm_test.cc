#include "os/alarm.h"

#include <doctest/doctest.h>

#include "os/clock.h"

using framescope::os::Alarm;
using framescope::os::monotonicNs;

TEST_CASE("an alarm rings although another one, which shares its timer, is put off") {
  constexpr uint64_t kSoonNs = 20'000'000;
  constexpr uint64_t kLateNs = 60'000'000'000;
  const Alarm first;
  const Alarm second;
  const uint64_t startNs = monotonicNs();
  first.set(startNs + kSoonNs);
  second.set(startNs + (2 * kSoonNs));
  first.set(startNs + kLateNs);
  while (monotonicNs() < startNs + (2 * kSoonNs)) REQUIRE(Alarm::waitForAny(kLateNs));
  CHECK(monotonicNs() - startNs < kLateNs);

  // One that has rung is silent, so the next waits take all their time.
  Alarm::waitForAny(0);
  const uint64_t rungNs = monotonicNs();
  Alarm::waitForAny(kSoonNs);
  CHECK(monotonicNs() - rungNs >= kSoonNs);
}
