#include "producer/ring.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <thread>

using framescope::producer::Ring;

namespace {

// A record is its size, then its number over and over.
bool put(Ring& ring, uint64_t number) {
  const size_t words = 2 + (number % 40);
  uint64_t* record = ring.reserve(words);
  if (record == nullptr) return false;
  std::fill_n(record, words, number);
  record[0] = words;
  ring.commit(words);
  return true;
}

struct Taker {
  uint64_t taken = 0;
  bool intact = true;

  void takeAll(Ring& ring) {
    const uint64_t end = ring.written();
    ring.read(end, [&](const uint64_t* record) {
      intact = intact && std::all_of(record + 1, record + record[0], [&](uint64_t word) { return word == taken; });
      ++taken;
      return record[0];
    });
    ring.release(end);
  }
};

}  // namespace

TEST_CASE("a ring carries records whole and in order between threads") {
  constexpr uint64_t kRecords = 100'000;
  Ring ring(4);
  std::thread writer([&] {
    for (uint64_t number = 0; number < kRecords; ++number) {
      while (!put(ring, number)) std::this_thread::yield();
    }
  });
  Taker taker;
  while (taker.taken < kRecords) taker.takeAll(ring);
  writer.join();
  CHECK(taker.intact);
}

TEST_CASE("a full ring refuses, and takes records again once read") {
  Ring ring(2);
  uint64_t written = 0;
  while (put(ring, written)) ++written;
  Taker taker;
  taker.takeAll(ring);
  CHECK(taker.taken == written);
  CHECK(put(ring, written));
  taker.takeAll(ring);
  CHECK(taker.intact);
}

TEST_CASE("a ring's memory follows the backlog, not the total") {
  Ring ring;
  Taker taker;
  for (uint64_t number = 0; number < 100'000; ++number) {
    put(ring, number);
    if (number % 100 == 0) taker.takeAll(ring);
  }
  CHECK(ring.chunksUsed() <= 3);
}
