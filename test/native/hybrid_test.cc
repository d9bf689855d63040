// A hybrid CPU, which we lack, staged at the seam: each group reads what the test says.
#include <doctest/doctest.h>
#include <fcntl.h>

#include <cstring>
#include <map>

#include "counters/count.h"
#include "counters/user_reader.h"
#include "os/threads.h"
#include "staged_kernel.h"

using namespace framescope;

namespace {

struct StagedHybrid : test::StagedKernel {
  static inline std::map<int, uint64_t> coreOfFd;
  static inline std::array<counters::GroupReading, 2> readings;

  StagedHybrid() {
    readings = {{{.size = 1, .timeEnabled = 1, .timeRunning = 1, .values = {1}},
                 {.size = 1, .timeEnabled = 1, .timeRunning = 0, .values = {0}}}};
    os::systemCalls.perfEventOpen = [](const perf_event_attr& attributes, pid_t /*tid*/, int /*groupFd*/) {
      const int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
      coreOfFd[fd] = attributes.config >> 32U;
      return fd;
    };
    os::systemCalls.enableGroup = [](int /*fd*/) { return 0; };
    os::systemCalls.read = [](int fd, void* buffer, size_t size) {
      std::memcpy(buffer, &readings.at(coreOfFd.at(fd)), size);
      return static_cast<ssize_t>(size);
    };
  }

  static counters::Event onBothKinds() {
    counters::Event event;
    event.pmu = "cpu";
    event.countersByCore = {{{.config = 1}}, {{.config = (uint64_t{1} << 32U) | 1U}}};
    return event;
  }

  // A millisecond in which each kind of core runs the group for a while, and counts 300 or 100.
  static uint64_t countWith(uint64_t firstRunningNs, uint64_t secondRunningNs) {
    counters::CounterSet counters({.events = {onBothKinds()}}, counters::Threads::kSelf);
    return test::measure(counters, [&] {
      for (auto& reading : readings) reading.timeEnabled += 1'000'000;
      readings[0].timeRunning += firstRunningNs;
      readings[1].timeRunning += secondRunningNs;
      readings[0].values[0] += 300;
      readings[1].values[0] += 100;
    })[0];
  }
};

}  // namespace

TEST_CASE_FIXTURE(StagedHybrid, "both kinds of core add up, and only time on neither is scaled for") {
  CHECK(countWith(600'000, 400'000) == counters::count::of(400, false));
  CHECK(countWith(300'000, 200'000) == counters::count::of(800, true));
  CHECK(countWith(0, 0) == counters::count::kDidNotRun);
}

TEST_CASE_FIXTURE(StagedHybrid, "a group must also fit the kind of core that the thread is not on") {
  // Only a thread that was moved there sees the second kind run, and that kind has room for one counter.
  static const pid_t planner = os::currentTid();
  os::systemCalls.read = [](int fd, void* buffer, size_t size) {
    const bool isOnItsKind = (coreOfFd.at(fd) == 0) == (os::currentTid() == planner);
    if (isOnItsKind && coreOfFd.at(fd) == 1 && size > 4 * sizeof(uint64_t)) return ssize_t{0};
    std::memcpy(buffer, &readings.at(isOnItsKind ? 0 : 1), size);
    return static_cast<ssize_t>(size);
  };
  const counters::Plan plan = counters::makePlan({.events = {onBothKinds(), onBothKinds()}}, counters::Threads::kSelf);
  CHECK(plan.statuses[0].group == 0);
  CHECK(plan.statuses[1].group == 1);
}

TEST_CASE_FIXTURE(StagedHybrid, "events that need a leader share one, whose count is no part of theirs") {
  counters::Event metric;
  metric.pmu = "cpu/slots";
  metric.countersByCore = {{{.config = 0x400, .weight = 0, .leads = true}, {.config = 0x8000, .weight = 2}}};
  counters::CounterSet counters({.events = {metric, metric}}, counters::Threads::kSelf);
  const auto counts = test::measure(counters, [] { readings[0].values = {101, 30, 70}; });
  CHECK(counts[0] == counters::count::of(60, false));
  CHECK(counts[1] == counters::count::of(140, false));
}

TEST_CASE("a counter's register is sign-extended from its width") {
  CHECK(counters::signExtend(0xFFFF'FFFF'FFFE, 48) == static_cast<uint64_t>(-2));
  CHECK(counters::signExtend(0xAB00'7FFF'FFFF, 32) == 0x7FFF'FFFF);
  CHECK(counters::signExtend(UINT64_MAX, 64) == UINT64_MAX);
}
