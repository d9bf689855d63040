// A hybrid CPU, which we lack, staged at the seam: each group reads what the test says.
#include <doctest/doctest.h>
#include <fcntl.h>

#include <cstring>
#include <map>

#include "counters/count.h"
#include "counters/user_reader.h"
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

  // A millisecond in which each kind of core runs the group for a while, and counts 300 or 100.
  static uint64_t countWith(uint64_t firstRunningNs, uint64_t secondRunningNs) {
    counters::Event event;
    event.pmu = "cpu";
    event.countersByCore = {{{.config = 1}}, {{.config = (uint64_t{1} << 32U) | 1U}}};
    counters::CounterSet counters({.events = {event}}, counters::Threads::kSelf);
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

TEST_CASE("a counter's register is sign-extended from its width") {
  CHECK(counters::signExtend(0xFFFF'FFFF'FFFE, 48) == static_cast<uint64_t>(-2));
  CHECK(counters::signExtend(0xAB00'7FFF'FFFF, 32) == 0x7FFF'FFFF);
  CHECK(counters::signExtend(UINT64_MAX, 64) == UINT64_MAX);
}
