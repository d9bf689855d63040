// How many system calls a reading makes, counted at the seam, and that the counts stay true without them.
#include <doctest/doctest.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <thread>
#include <vector>

#include "counters/count.h"
#include "os/clock.h"
#include "os/threads.h"
#include "staged_kernel.h"

using namespace framescope;
using counters::CounterSet;
using counters::Fallback;
using counters::Shortcuts;
using counters::Threads;

namespace {

constexpr int kFrames = 10'000;
constexpr int kFew = 500;

counters::EventList levelSingle() {
  counters::Event switches = test::softwareEvent("cs", PERF_COUNT_SW_CONTEXT_SWITCHES, Fallback::kSwitches);
  switches.needsKernel = true;
  return {.events = {test::softwareEvent("task-clock", PERF_COUNT_SW_TASK_CLOCK, Fallback::kCpuTime),
                     test::softwareEvent("page-faults", PERF_COUNT_SW_PAGE_FAULTS, Fallback::kFaults), switches}};
}

void touchFreshPages(size_t pages) {
  const auto pageBytes = static_cast<size_t>(getpagesize());
  void* fresh = mmap(nullptr, pages * pageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t page = 0; page < pages; ++page) static_cast<volatile char*>(fresh)[page * pageBytes] = 1;
  munmap(fresh, pages * pageBytes);
}

struct CountingKernel : test::StagedKernel {
  static inline thread_local int reads = 0;
  static inline thread_local int usages = 0;
  static inline thread_local int others = 0;

  CountingKernel() {
    os::systemCalls.read = [](int fd, void* buffer, size_t size) { return ++reads, real.read(fd, buffer, size); };
    os::systemCalls.getUsage = [](int who, rusage* usage) { return ++usages, real.getUsage(who, usage); };
    os::systemCalls.readCpuClock = [](clockid_t clock, timespec* time) {
      return ++others, real.readCpuClock(clock, time);
    };
    os::systemCalls.refreshEvent = [](int fd, int count) { return ++others, real.refreshEvent(fd, count); };
  }

  // Returns how many calls still count as few. The CPU clock is read every few milliseconds and after each switch, so a
  // slow or busy machine makes more.
  static int countQuietFrames(CounterSet& counters) {
    const uint64_t startNs = os::monotonicNs();
    reads = usages = others = 0;
    for (int frame = 0; frame < kFrames; ++frame) test::measure(counters, [] {});
    return kFew + static_cast<int>((os::monotonicNs() - startNs) / 1'000'000);
  }

  static bool hasFullRights() { return CounterSet(levelSingle(), Threads::kSelf).statuses()[2].reason.empty(); }
};

// Threads that sleep until they are destroyed.
class Sleepers {
 public:
  explicit Sleepers(size_t count) {
    while (threads_.size() < count) threads_.emplace_back([this] { isOver_.wait(false); });
  }
  Sleepers(const Sleepers&) = delete;
  Sleepers& operator=(const Sleepers&) = delete;
  ~Sleepers() {
    isOver_ = true;
    isOver_.notify_all();
  }

 private:
  std::atomic<bool> isOver_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace

TEST_CASE_FIXTURE(CountingKernel,
                  "with full rights, quiet frames make next to no system call, also after many faults") {
  if (!hasFullRights()) {
    MESSAGE("not checked: this needs root, or CAP_PERFMON");
    return;
  }
  CounterSet counters(levelSingle(), Threads::kSelf, Shortcuts::kTried);
  CHECK(counters::count::value(test::measure(counters, [] { touchFreshPages(100); })[1]) >= 100);
  const int few = countQuietFrames(counters);
  CHECK(reads + usages + others < few);
}

TEST_CASE_FIXTURE(CountingKernel, "without them, a quiet frame makes one getrusage() at each end") {
  SUBCASE("at paranoid 2") {
    os::systemCalls.perfEventOpen = [](const perf_event_attr& attributes, pid_t tid, int leader) {
      return attributes.exclude_kernel != 0 ? real.perfEventOpen(attributes, tid, leader) : (errno = EACCES, -1);
    };
  }
  SUBCASE("with perf_event_open refused") {
    os::systemCalls.perfEventOpen = [](const perf_event_attr&, pid_t, int) { return errno = EPERM, -1; };
  }
  CounterSet counters(levelSingle(), Threads::kSelf, Shortcuts::kTried);
  const int few = countQuietFrames(counters);
  CHECK(usages == 2 * kFrames);
  CHECK(reads + others < few);
}

TEST_CASE_FIXTURE(CountingKernel, "where no memory can be locked, each reading asks the kernel, and no event is lost") {
  os::systemCalls.mapEvent = [](int /*fd*/, size_t /*bytes*/) { return errno = EPERM, MAP_FAILED; };
  for (const Threads threads : {Threads::kSelf, Threads::kProcess}) {
    CounterSet counters(levelSingle(), threads, Shortcuts::kTried);
    const CounterSet plain(levelSingle(), threads);
    for (size_t event = 0; event < plain.size(); ++event) {
      CHECK(counters.statuses()[event].source == plain.statuses()[event].source);
      CHECK(counters.statuses()[event].reason == plain.statuses()[event].reason);
    }
    CHECK(counters::count::value(test::measure(counters, [] { touchFreshPages(100); })[1]) >= 100);
  }
}

TEST_CASE_FIXTURE(CountingKernel, "time that a hypervisor took is left out of a long call") {
  static uint64_t stolenNs = 0;
  os::systemCalls.readCpuClock = [](clockid_t clock, timespec* time) {
    const int result = real.readCpuClock(clock, time);
    time->tv_nsec -= static_cast<long>(stolenNs);
    return result;
  };
  CounterSet counters(levelSingle(), Threads::kSelf, Shortcuts::kTried);
  const auto counts = test::measure(counters, [] {
    for (const uint64_t endNs = os::monotonicNs() + 1'500'000; os::monotonicNs() < endNs;) continue;
    stolenNs = 100'000'000;
  });
  CHECK(counters::count::value(counts[0]) == 0);
}

TEST_CASE_FIXTURE(CountingKernel, "a process-wide reading costs nothing for idle threads, old or new") {
  const Sleepers old(16);
  counters::EventList list = levelSingle();
  list.events.push_back(test::softwareEvent("alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS));
  CounterSet counters(list, Threads::kProcess, Shortcuts::kTried);
  const Sleepers young(16);
  countQuietFrames(counters);
  CHECK(usages == 2 * kFrames);
  // The one read is of this thread's group. A sanitizer may have a busy thread too.
  CHECK(reads + others < (2 * kFrames) + (kFrames / 2));
}

TEST_CASE_FIXTURE(CountingKernel,
                  "what it takes to watch new threads is not counted, nor spent again on those without a page") {
  CounterSet counters(levelSingle(), Threads::kProcess, Shortcuts::kTried);
  static int refusals = 0;
  os::systemCalls.mapEvent = [](int /*fd*/, size_t /*bytes*/) {
    const auto cpuNs = [] { return os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(UINT64_MAX); };
    for (const uint64_t endNs = cpuNs() + 100'000'000; cpuNs() < endNs;) continue;
    return ++refusals, errno = EPERM, MAP_FAILED;
  };
  std::optional<Sleepers> born;
  CHECK(counters::count::value(test::measure(counters, [&] { born.emplace(2); })[0]) < 100'000'000);
  CHECK_FALSE(counters::count::isEstimate(test::measure(counters, [] {})[0]));
  CHECK(refusals == 2);
}

TEST_CASE("a thread is counted while it runs, although the thread that started it sleeps") {
  std::atomic<int> step = 0;
  std::atomic<pid_t> grandchild = 0;
  const std::jthread parent([&] {
    step.wait(0);
    const std::jthread child([&] {
      grandchild = os::currentTid();
      while (step == 1) touchFreshPages(1);
    });
  });
  counters::EventList list = levelSingle();
  list.events.push_back(test::softwareEvent("minor-faults:u", PERF_COUNT_SW_PAGE_FAULTS_MIN));
  CounterSet counters(list, Threads::kProcess, Shortcuts::kTried);
  test::measure(counters, [] {});
  step = 1;
  step.notify_all();
  while (grandchild == 0) std::this_thread::yield();

  // Its clock is read only after the frame, because reading it would bring the process's time up to date.
  std::vector<double> timeShares;
  std::vector<double> faultShares;
  while (timeShares.size() < 51) {
    uint64_t startNs = 0;
    const auto counts = test::measure(counters, [&] {
      startNs = os::threadCpuNs(grandchild).value_or(0);
      usleep(1000);
    });
    const uint64_t ranNs = os::threadCpuNs(grandchild).value_or(0) - startNs;
    if (ranNs < 500'000) continue;
    const auto countOf = [&](size_t event) { return static_cast<double>(counters::count::value(counts[event])); };
    timeShares.push_back(countOf(0) / static_cast<double>(ranNs));
    faultShares.push_back(countOf(3) / (1 + countOf(1)));
  }
  step = 2;
  for (auto* shares : {&timeShares, &faultShares}) {
    std::ranges::sort(*shares);
    CHECK((*shares)[shares->size() / 2] > 0.8);
  }
}
