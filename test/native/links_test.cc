// A span's trail and the pool's ledger, on times that the tests give.
#include <doctest/doctest.h>

#include <array>

#include "producer/pool_ledger.h"
#include "producer/trail.h"

using namespace framescope::producer;

namespace {

Link ownCode(uint64_t startNs, uint64_t endNs) {
  return {.startNs = startNs,
          .begunNs = startNs,
          .readyNs = endNs,
          .endNs = endNs,
          .causes = Causes::only(kCpu).scaledTo(endNs - startNs),
          .kind = LinkKind::kOwnCode};
}

Link jobOf(uint64_t startNs, uint64_t begunNs, uint64_t readyNs, uint64_t endNs) {
  return {.startNs = startNs,
          .begunNs = begunNs,
          .readyNs = readyNs,
          .endNs = endNs,
          .causes = Causes::only(kEventLoop).scaledTo(endNs - readyNs),
          .kind = LinkKind::kJob};
}

}  // namespace

TEST_CASE("a trail's coarse split gives each gap to what ended it") {
  Trail trail;
  trail.restart(100);
  trail.addOwnCode(ownCode(100, 110));
  trail.addWait(jobOf(105, 130, 170, 200), "zlib", nullptr);
  trail.addOwnCode(ownCode(200, 205));
  trail.finish(205);
  const Causes& coarse = trail.coarse();
  CHECK(std::array{coarse[kCpu], coarse[kThreadPool], coarse[kAwaited], coarse[kEventLoop]} ==
        std::array<uint64_t, 4>{15, 20, 40, 30});
  CHECK(trail.links().size() == 3);
}

TEST_CASE("a trail without room keeps a total for each name, and loses no time") {
  constexpr uint64_t kJobs = 10'000;
  Trail trail;
  trail.restart(0);
  for (uint64_t at = 0; at < 10 * kJobs; at += 10) {
    if (!trail.hasRoomFor("", nullptr)) trail.fold();
    trail.addOwnCode(ownCode(at, at + 1));
    if (!trail.hasRoomFor("fs", nullptr)) trail.fold();
    trail.addWait(jobOf(at + 1, at + 1, at + 10, at + 10), "fs", nullptr);
  }
  trail.finish(10 * kJobs);
  REQUIRE(trail.isFolded());
  REQUIRE(trail.links().size() == 2);
  for (const Link& total : trail.links()) CHECK(total.endNs == (total.kind == LinkKind::kJob ? 9 : 1) * kJobs);
}

TEST_CASE("the ledger times the job whose address a thread holds, and says what it queued behind") {
  constexpr uint64_t kFirst = 0x10000;
  constexpr uint64_t kSecond = 0x20000;
  constexpr uint64_t kCancelled = 0x30000;
  PoolLedger ledger;
  ledger.setSizes(1, 1);
  ledger.queue(kFirst, {.name = "crypto", .isTimed = true, .queuedNs = 1});
  ledger.begin(7, std::array{uint64_t{5}, kFirst}, 2);
  ledger.queue(kCancelled, {.name = "addon", .isTimed = true, .queuedNs = 3});
  ledger.queue(kSecond, {.name = "zlib", .isTimed = true, .queuedNs = 4});
  CHECK(ledger.deliver(kCancelled, 10).value_or(Job{.name = "", .tid = 1}).tid == 0);
  ledger.end(7, 50);
  ledger.begin(7, std::array{kSecond}, 51);
  ledger.end(7, 60);
  const Job second = ledger.deliver(kSecond, 62).value_or(Job());
  CHECK(std::array{second.begunNs, second.endedNs} == std::array<uint64_t, 2>{51, 60});
  CHECK(second.behindName == "crypto");
  CHECK(!ledger.deliver(kSecond, 62));
  // One job waited from 3 to 10, and one from 4 to 50. The first job is still undelivered.
  const auto totals = ledger.totalsAt(70);
  CHECK(std::array{totals.runningNs, totals.busyNs, totals.queuedNs, totals.backlogNs, totals.untimedNs} ==
        std::array<uint64_t, 5>{57, 57, 53, 47, 12});
}
