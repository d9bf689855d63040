#include "producer/open_table.h"

#include <algorithm>
#include <utility>

namespace framescope::producer {

namespace {

// The thread writes its places without a lock or an atomic, so this is a race on purpose. A call keeps its start for
// as long as it is open, so a copy is whole if the start is the same before and after.
[[gnu::no_sanitize_thread, gnu::noinline]] bool copyIfOlder(const volatile Record& place, uint64_t ticks,
                                                            Record& copy) {
  copy.start = place.start;
  if (copy.start == 0 || copy.start >= ticks) return false;
  copy.series = place.series;
  copy.bodyType = place.bodyType;
  copy.call = place.call;
  copy.body = place.body;
  return place.start == copy.start;
}

}  // namespace

OpenTable::OpenTable(os::FileRange range) : pages_(kBytes, std::move(range)) { pages_.secure(sizeof(Record)); }

std::span<Record> OpenTable::take(size_t count, const Record& blank) {
  const size_t first = taken().load(std::memory_order_relaxed);
  const size_t bytes = (1 + first + count) * sizeof(Record);
  if (bytes > pages_.size()) return overflow_.emplace_back(count, blank);
  pages_.secure(bytes);
  const std::span given(places() + first, count);
  std::ranges::fill(given, blank);
  taken().store(first + count, std::memory_order_release);
  return given;
}

std::vector<Record> OpenTable::olderThan(uint64_t ticks) const {
  std::vector<Record> calls;
  Record copy{};
  for (const Record& place : std::span(places(), taken().load(std::memory_order_acquire))) {
    if (copyIfOlder(place, ticks, copy)) calls.push_back(copy);
  }
  return calls;
}

}  // namespace framescope::producer
