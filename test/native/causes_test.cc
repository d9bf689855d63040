#include "producer/causes.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "os/clock.h"
#include "producer/thread_account.h"
#include "staged_kernel.h"

using namespace framescope;
using producer::Causes;
using producer::ThreadAccount;

TEST_CASE("parts that are fitted to a call add up to it, and no cause appears that took no time") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  for (int round = 0; round < 10'000; ++round) {
    Causes before;
    for (uint64_t& ns : before.ns) ns = random() % 3 == 0 ? random() % 1000 : 0;
    const uint64_t elapsedNs = random() % 3000;
    Causes after = before;
    after.fitTo(elapsedNs);
    REQUIRE(after.total() == elapsedNs);
    for (size_t cause = 1; cause < producer::kCauses; ++cause) REQUIRE((before[cause] > 0 || after[cause] == 0));
  }
}

TEST_CASE("a stretch's parts add up to it, however the kernel's totals disagree") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  const auto some = [&] { return uint64_t{random() % 2 == 0 ? 0 : random() % 1000}; };
  for (int round = 0; round < 10'000; ++round) {
    const uint64_t passedNs = some();
    const ThreadAccount::Totals after{
        .waits = {.queueNs = some(), .throttledNs = some(), .sleeps = some()}, .gcNs = some(), .gcCpuNs = some()};
    const Causes causes = ThreadAccount::split(passedNs, some(), {}, after);
    REQUIRE(causes.total() == passedNs);
    REQUIRE(causes[producer::kRunQueue] <= after.waits.queueNs);
    REQUIRE(causes[after.waits.sleeps == 0 ? producer::kSleep : producer::kUnknown] == 0);
  }
}

TEST_CASE("a wait is set aside only if it may be a moved thread's sleep, and rivals cannot explain it") {
  constexpr uint64_t kMs = 1'000'000;
  counters::CredibleWaits waits;
  CHECK(waits.of(100 * kMs, 1, true) == 0);
  CHECK(waits.of(15 * kMs, 1, true) == 15 * kMs);
  CHECK(waits.of(100 * kMs, 20, true) == 100 * kMs);
  CHECK(waits.of(60 * kMs, 1, false) == 60 * kMs);
  CHECK(waits.of(100 * kMs, 1, true) == 100 * kMs);
  for (int turn = 0; turn < 50; ++turn) waits.of(kMs, 1, false);
  CHECK(waits.of(100 * kMs, 1, true) == kMs);
}

TEST_CASE("on a kernel without schedstat, a wait is unknown and not a sleep") {
  const test::StagedKernel kernel;
  os::systemCalls.readAt = [](int, void*, size_t, off_t) -> ssize_t {
    errno = EINVAL;
    return -1;
  };
  os::CpuQuota quota;
  ThreadAccount account(quota);
  const auto before = account.recent(os::monotonicNs());
  usleep(20'000);
  const Causes causes = ThreadAccount::split(before, account.recent(os::monotonicNs()));
  CHECK_FALSE(account.waits().isAvailable());
  CHECK(causes.largest() == producer::kUnknown);
  CHECK(causes[producer::kSleep] == 0);
}
