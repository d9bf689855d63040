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

static_assert(sizeof(Ring::Head) <= kChunkBytes && kChunkBytes % os::Pages::kStep == 0);

}  // namespace

Ring::Ring(size_t maxChunks, os::FileRange range)
    : pages_(bytesWithHead(maxChunks), std::move(range)),
      head_(static_cast<Head*>(pages_.data())),
      memory_(static_cast<uint64_t*>(pages_.data()) + kChunkWords),
      maxChunks_(maxChunks) {
  const size_t chunks = std::min(kPrefaultedChunks, maxChunks);
  pages_.secure(bytesWithHead(chunks));
  pages_.prepare(bytesWithHead(chunks));
  // This maps them on kernels that cannot prepare pages.
  std::fill_n(memory_, chunks * kChunkWords, 0);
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
    pages_.secure(bytesWithHead(fresh + 1));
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
  pages_.prepare(bytesWithHead(std::min(fresh_.load(std::memory_order_relaxed) + (2 * kGrowthChunks), maxChunks_)));
}

}  // namespace framescope::producer
