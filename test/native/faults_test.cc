// Every errno, at every call of the seam.
#include <doctest/doctest.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "counters/count.h"
#include "counters/group.h"
#include "producer/recorder.h"
#include "session/capture.h"
#include "staged_kernel.h"

using namespace framescope;
using test::StagedKernel;

namespace {

int stagedErrno = 0;

template <typename Result, typename... Arguments>
Result refuse(Arguments... /*arguments*/) {
  errno = stagedErrno;
  return -1;
}

std::ptrdiff_t countDescriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), std::filesystem::directory_iterator());
}

auto measureNothing(counters::CounterSet& counters) {
  return test::measure(counters, [] {});
}

std::string scratchFile() {
  const auto path = std::filesystem::temp_directory_path() / ("framescope-native-" + std::to_string(getpid()));
  std::filesystem::remove(path);
  return path;
}

session::CaptureOptions savingTo(const std::string& path) {
  session::CaptureOptions options;
  options.path = path;
  options.process = "{}";
  return options;
}

}  // namespace

TEST_CASE_FIXTURE(StagedKernel, "a PMU that opens only events which exclude guests, as Apple's does, is used") {
  os::systemCalls.perfEventOpen = [](const perf_event_attr& attributes, auto tid, auto leader) {
    if (attributes.exclude_guest != 0) return real.perfEventOpen(attributes, tid, leader);
    errno = EOPNOTSUPP;
    return -1;
  };
  const counters::Counter counter{
      .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .excludeKernel = true};
  CHECK(counters::Group({&counter, 1}, {}).error() == 0);
}

TEST_CASE_FIXTURE(StagedKernel, "a counter that does not open gets a fallback or a reason, and leaks nothing") {
  SUBCASE("perf_event_open") { os::systemCalls.perfEventOpen = refuse; }
  SUBCASE("ioctl") { os::systemCalls.enableGroup = refuse; }
  const auto descriptors = countDescriptors();
  for (stagedErrno = 1; stagedErrno <= EHWPOISON; ++stagedErrno) {
    for (const auto threads : {counters::Threads::kSelf, counters::Threads::kProcess}) {
      CAPTURE(stagedErrno);
      counters::CounterSet counters(test::softwareEvents(), threads);
      const auto counts = measureNothing(counters);
      CHECK(counters.statuses()[0].source == counters::Source::kClock);
      CHECK_FALSE(counters::count::isMissing(counts[0]));
      CHECK(counters::count::isMissing(counts[1]));
      CHECK(counters.statuses()[1].reason.find(os::describeErrno(stagedErrno)) != std::string::npos);
    }
  }
  CHECK(countDescriptors() == descriptors);
}

TEST_CASE_FIXTURE(StagedKernel, "a read that fails gives no count") {
  counters::CounterSet counters(test::softwareEvents(), counters::Threads::kSelf);
  os::systemCalls.read = refuse;
  for (stagedErrno = 1; stagedErrno <= EHWPOISON; ++stagedErrno)
    CHECK(measureNothing(counters)[1] == counters::count::kUnread);
}

TEST_CASE_FIXTURE(StagedKernel, "a read that gives ECHILD for a moment is tried again") {
  counters::CounterSet counters(test::softwareEvents(), counters::Threads::kSelf);
  REQUIRE(counters.statuses()[1].source == counters::Source::kPerf);
  stagedErrno = ECHILD;
  os::systemCalls.read = [](int fd, void* buffer, size_t size) {
    static int calls = 0;
    return ++calls % 3 == 0 ? real.read(fd, buffer, size) : refuse<ssize_t>();
  };
  CHECK(measureNothing(counters)[1] == counters::count::of(0, false));
}

TEST_CASE_FIXTURE(StagedKernel, "a write that fails ends the capture, and its records count as dropped") {
  producer::Scope scope;
  scope.id = 1;
  for (stagedErrno = 1; stagedErrno <= EHWPOISON; ++stagedErrno) {
    if (stagedErrno == EINTR) continue;  // that one is tried again
    os::systemCalls = real;
    const auto running = std::make_shared<session::Capture>(savingTo(scratchFile()));
    const producer::Flow flow;
    producer::Recorder recorder(running->intake(), flow);
    recorder.prepare(scope);
    recorder.begin(1, {});
    recorder.end(1);
    os::systemCalls.write = refuse;
    running->drain();
    CHECK(running->hasFailed());
    const auto result = running->finish();
    CHECK(result.dropped == 1);
    CHECK(result.failure.find(os::describeErrno(stagedErrno)) != std::string::npos);
  }
  stagedErrno = ENOSPC;
  const std::string path = scratchFile();
  CHECK_THROWS_AS(session::Capture(savingTo(path)), std::system_error);
  CHECK_FALSE(std::filesystem::exists(path));
}
