#include "session/timeline.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

using framescope::session::Timeline;

namespace {

constexpr uint64_t kRoundNs = 100'000'000;
constexpr uint64_t kMs = 1'000'000;

// A counter of 3 GHz beside a clock, and the timeline that is told of both.
struct Machine {
  static constexpr uint64_t kFirstTicks = uint64_t{1} << 50U;

  uint64_t ticks = kFirstTicks;
  uint64_t ns = 0;
  double ticksPerNs = 3;
  Timeline timeline{{.ticks = kFirstTicks, .ns = 0}};

  uint64_t pass(uint64_t passingNs) {
    ns += passingNs;
    return ticks += static_cast<uint64_t>(std::llround(static_cast<double>(passingNs) * ticksPerNs));
  }
  int64_t advance() { return timeline.advance({.ticks = ticks, .ns = ns}); }
  [[nodiscard]] double errorAt(uint64_t at, uint64_t trueNs) const {
    return std::abs(static_cast<double>(timeline.toNs(at)) - static_cast<double>(trueNs));
  }
};

}  // namespace

TEST_CASE("a tick keeps its time as the rate is refined, and stays near the truth") {
  constexpr uint64_t kTicksPerNs = 3;
  Timeline timeline({.ticks = 1000 * kTicksPerNs, .ns = 1000});
  uint64_t earlierTicks = 0;
  uint64_t earlierNs = 0;
  for (uint64_t ns = 100'000'000; ns < 3'600'000'000'000; ns += 100'000'000) {
    const uint64_t jitterNs = ns % 47;
    timeline.advance({.ticks = (1000 + ns) * kTicksPerNs, .ns = 1000 + ns + jitterNs});
    REQUIRE(timeline.toNs(earlierTicks) == earlierNs);
    earlierTicks = (1000 + ns) * kTicksPerNs;
    earlierNs = timeline.toNs(earlierTicks);
    REQUIRE(std::max(earlierNs, ns) - std::min(earlierNs, ns) < 2000);
  }
}

TEST_CASE_FIXTURE(Machine, "it keeps to a clock that a time daemon slews, for a day, and an old tick keeps its time") {
  const uint64_t early = pass(kRoundNs);
  double worstNs = 0;
  int64_t jumps = 0;
  for (int round = 0; round < 864'000; ++round) {
    ticksPerNs = 3 * (1 + (50e-6 * std::sin(round / 3000.0)));
    pass(kRoundNs);
    jumps |= advance();
    worstNs = std::max(worstNs, errorAt(ticks, ns));
  }
  CHECK(jumps == 0);
  CHECK(worstNs < 50'000);
  CHECK(errorAt(early, kRoundNs) < 50'000);
}

TEST_CASE("calls before, across and after a jump of the counter keep their lengths") {
  for (const int64_t jumpMs : {3'600'000, 500, -2000, -300'000'000}) {
    CAPTURE(jumpMs);
    Machine machine;
    machine.pass(20'000);
    machine.advance();
    const uint64_t startNs = machine.ns;
    const uint64_t start = machine.pass(10 * kMs);
    const uint64_t before = machine.pass(20 * kMs);
    machine.ticks += static_cast<uint64_t>(jumpMs) * 3 * kMs;
    const uint64_t after = machine.pass(30 * kMs);
    machine.pass(40 * kMs);
    CHECK(static_cast<double>(machine.advance()) / kMs == doctest::Approx(static_cast<double>(jumpMs)));
    for (int round = 0; round < 50; ++round) {
      machine.pass(kRoundNs);
      REQUIRE(machine.advance() == 0);
      REQUIRE(machine.errorAt(machine.ticks, machine.ns) < 1000);
      // A counter that went back comes to the same ticks again.
      if (round > 0 && jumpMs < 0) continue;
      REQUIRE(machine.errorAt(start, startNs + (10 * kMs)) < 1000);
      REQUIRE(machine.errorAt(before, startNs + (30 * kMs)) < 1000);
      REQUIRE(machine.errorAt(after, startNs + (60 * kMs)) < 1000);
    }
  }
}

TEST_CASE_FIXTURE(Machine, "a counter that changes its rate is one jump, and then has true lengths again") {
  int jumps = 0;
  for (int round = 0; round < 100; ++round) {
    if (round == 50) ticksPerNs = 2;
    const uint64_t start = pass(49 * kMs);
    const uint64_t end = pass(2 * kMs);
    pass(49 * kMs);
    jumps += static_cast<int>(advance() != 0);
    if (round != 50) REQUIRE(errorAt(end, timeline.toNs(start) + (2 * kMs)) < 1000);
  }
  CHECK(jumps == 1);
}
