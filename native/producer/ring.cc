#include "producer/ring.h"

#include <algorithm>
#include <utility>

#include "os/service_thread.h"

namespace framescope::producer {

namespace {

constexpr size_t kChunkBytes = Ring::kChunkWords * sizeof(uint64_t);
constexpr size_t kPrefaultedChunks = 16;
// The reader is woken ahead of its period when the ring has grown by a step, to map the next one,
// and when the backlog is large. Otherwise it is left asleep: it may share a core with the writer.
constexpr uint64_t kGrowthChunks = 8;
constexpr uint64_t kLargeBacklogChunks = 128;
constexpr int kMostHeadStarts = 8;

static_assert(sizeof(Ring::Head) <= kChunkBytes && kChunkBytes % os::Pages::kLargestPage == 0);

std::atomic<int> headStarts = 0;

}  // namespace

Ring::Ring(size_t maxChunks, const os::FileRange& range)
    : headPages_(kChunkBytes, range),
      pages_(maxChunks * kChunkBytes, {.file = range.file, .offset = range.offset + off_t{kChunkBytes}}),
      head_(static_cast<Head*>(headPages_.data())),
      memory_(static_cast<uint64_t*>(pages_.data())),
      maxChunks_(maxChunks) {
  headPages_.secure(sizeof(Head));
  head_->written = 0;
  pages_.secure(kChunkBytes);
  mapChunks(1);
}

void Ring::mapChunks(size_t count) {
  const size_t end = std::min(count, maxChunks_);
  const size_t first = std::min(fresh_.load(std::memory_order_relaxed), end);
  if (!pages_.prepare(end * kChunkBytes)) return;
  // This maps them on kernels that cannot prepare pages.
  std::fill(memory_ + (first * kChunkWords), memory_ + (end * kChunkWords), 0);
}

Ring::HeadStart::HeadStart(Ring& ring) : isGranted_(headStarts < kMostHeadStarts) {
  if (!isGranted_) return;
  ring.mapChunks(kPrefaultedChunks);
  ++headStarts;
}

Ring::HeadStart::~HeadStart() {
  if (isGranted_) --headStarts;
}

[[gnu::noinline]] uint64_t* Ring::takeChunk() {
  if (room_ > 0) {
    *cursor_ = kPadding;
    commit(room_);
  }
  const uint64_t turnsRead = released_.load(std::memory_order_acquire) / kChunkWords;
  const size_t fresh = fresh_.load(std::memory_order_relaxed);
  if (recycled_ < turnsRead) {
    head_->order[turns_ % kMaxChunks] = head_->order[recycled_++ % kMaxChunks];
  } else if (fresh < maxChunks_) {
    pages_.secure((fresh + 1) * kChunkBytes);
    head_->order[turns_ % kMaxChunks] = static_cast<uint16_t>(fresh);
    fresh_.store(fresh + 1, std::memory_order_relaxed);
    if ((fresh + 1) % kGrowthChunks == 0) os::ServiceThread::wake();
  } else {
    return nullptr;
  }
  cursor_ = chunkAt(turns_++);
  room_ = kChunkWords;
  if ((turns_ - turnsRead) % kLargeBacklogChunks == 0) os::ServiceThread::wake();
  return cursor_;
}

void Ring::prefault() {
  const uint64_t grownWords = read_ - std::exchange(readAtPrefault_, read_);
  // However slowly it is written, a ring needs a second chunk while the first is still being read.
  const size_t least = 2 * read_ > kChunkWords ? 2 : 1;
  const size_t ahead = std::min<size_t>(4 * grownWords / kChunkWords, 2 * kGrowthChunks);
  pages_.prepare(std::min(std::max(least, fresh_.load(std::memory_order_relaxed) + ahead), maxChunks_) * kChunkBytes);
}

}  // namespace framescope::producer
