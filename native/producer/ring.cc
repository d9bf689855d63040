#include "producer/ring.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "os/service_thread.h"

namespace framescope::producer {

namespace {

constexpr size_t kChunkBytes = Ring::kChunkWords * sizeof(uint64_t);
constexpr size_t kPrefaultedChunks = 16;
// The reader is woken ahead of its period when the ring has grown by a step, to map the next one,
// and when the backlog is large. Otherwise it is left asleep: it may share a core with the writer.
constexpr uint64_t kGrowthChunks = 8;
constexpr uint64_t kLargeBacklogChunks = 128;

uint64_t* reserveAddresses(size_t chunks) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* memory = mmap(nullptr, chunks * kChunkBytes, PROT_READ | PROT_WRITE, kFlags, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  // Otherwise each spawned child would make these pages copy-on-write, and us fault them again.
  madvise(memory, chunks * kChunkBytes, MADV_DONTFORK);
  return static_cast<uint64_t*>(memory);
}

}  // namespace

Ring::Ring(size_t maxChunks)
    : memory_(reserveAddresses(maxChunks)), maxChunks_(maxChunks), prefaulted_(std::min(kPrefaultedChunks, maxChunks)) {
  std::fill_n(memory_, prefaulted_ * kChunkWords, 0);
}

Ring::~Ring() { munmap(memory_, maxChunks_ * kChunkBytes); }

[[gnu::noinline]] uint64_t* Ring::takeChunk() {
  if (room_ > 0) {
    *cursor_ = kPadding;
    commit(room_);
  }
  const uint64_t turnsRead = read_.load(std::memory_order_acquire) / kChunkWords;
  const size_t fresh = fresh_.load(std::memory_order_relaxed);
  if (recycled_ < turnsRead) {
    order_[turns_ % kMaxChunks] = order_[recycled_++ % kMaxChunks];
  } else if (fresh < maxChunks_) {
    order_[turns_ % kMaxChunks] = static_cast<uint16_t>(fresh);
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
  const size_t wanted = std::min(fresh_.load(std::memory_order_relaxed) + (2 * kGrowthChunks), maxChunks_);
  if (wanted <= prefaulted_) return;
  // MADV_POPULATE_WRITE leaves the contents alone. Before Linux 5.14 it fails, harmlessly.
  constexpr int kPopulateWrite = 23;
  madvise(memory_ + (prefaulted_ * kChunkWords), (wanted - prefaulted_) * kChunkBytes, kPopulateWrite);
  prefaulted_ = wanted;
}

}  // namespace framescope::producer
