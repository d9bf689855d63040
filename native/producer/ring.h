#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "os/pages.h"

namespace framescope::producer {

// A lock-free queue of words from one writing thread to one reading thread.
//
// Its whole cap is reserved as address space and handed out in chunks. The writer takes a chunk
// that has been released before it takes a new one, so memory follows the backlog and not the total.
class Ring {  // NOLINT(clang-analyzer-optin.performance.Padding): each side has its own cache lines
 public:
  static constexpr size_t kChunkWords = 8192;  // 64 KiB
  static constexpr size_t kMaxChunks = 1024;   // 64 MiB
  // Fills the rest of a chunk that the next record does not fit. No record starts with it.
  static constexpr uint64_t kPadding = UINT64_MAX;

  // The ring's head takes the room of one chunk before the others, so a ring in a file can be read after a crash.
  struct Head {
    std::atomic<uint64_t> written;
    alignas(64) std::array<uint16_t, kMaxChunks> order;  // which chunk each turn took
  };

  static constexpr size_t bytesWithHead(size_t chunks) { return (1 + chunks) * kChunkWords * sizeof(uint64_t); }

  // Throws std::bad_alloc.
  explicit Ring(size_t maxChunks = kMaxChunks, const os::FileRange& range = {});

  // Writer: room for one record, or null if the ring is full.
  uint64_t* reserve(size_t words) { return hasRoomInChunk(words) ? cursor_ : takeChunk(); }
  [[nodiscard]] bool hasRoomInChunk(size_t words) const { return words <= room_; }

  void commit(size_t words) {
    __builtin_prefetch(cursor_ + kWordsAhead, 1);
    cursor_ += words;
    room_ -= words;
    std::atomic<uint64_t>& written = head_->written;
    written.store(written.load(std::memory_order_relaxed) + words, std::memory_order_release);
  }

  // Reader: how far the writer has come.
  [[nodiscard]] uint64_t written() const { return head_->written.load(std::memory_order_acquire); }

  // Reader: passes each record before `end` to `consume`, which returns the record's size.
  template <typename Consume>
  void read(uint64_t end, const Consume& consume) {
    while (read_ < end) {
      const uint64_t* const chunk = chunkAt(read_ / kChunkWords);
      const uint64_t chunkStart = read_ - (read_ % kChunkWords);
      const uint64_t* const stop = chunk + std::min<uint64_t>(kChunkWords, end - chunkStart);
      const uint64_t* record = chunk + (read_ - chunkStart);
      for (; record < stop && *record != kPadding; record += consume(record)) __builtin_prefetch(record + kWordsAhead);
      read_ = chunkStart + static_cast<uint64_t>(stop - chunk);
    }
  }

  // Reader: lets the writer use the room before this position again. It must have been read.
  void release(uint64_t position) { released_.store(position, std::memory_order_release); }

  // Reader: maps memory ahead of the writer, whose frames would otherwise count our page faults. It goes by how much
  // was written since the last call, so a quiet thread's ring stays small.
  void prefault();

  // Maps room for a burst, before any has been seen. Only a few rings of a process get that at a time, since a
  // container's /dev/shm is small.
  class HeadStart {
   public:
    // For the ring's writer.
    explicit HeadStart(Ring& ring);
    HeadStart(const HeadStart&) = delete;
    HeadStart& operator=(const HeadStart&) = delete;
    ~HeadStart();

   private:
    bool isGranted_;
  };

  [[nodiscard]] size_t chunksUsed() const { return fresh_; }
  [[nodiscard]] bool isInFile() const { return headPages_.isInFile() && pages_.isInFile(); }

 private:
  // How far ahead both sides prefetch, since the other side's core last held the memory.
  static constexpr size_t kWordsAhead = 128;

  uint64_t* takeChunk();
  [[nodiscard]] uint64_t* chunkAt(uint64_t turn) const {
    return memory_ + (size_t{head_->order[turn % kMaxChunks]} * kChunkWords);
  }
  void mapChunks(size_t count);

  os::Pages headPages_;
  os::Pages pages_;

  alignas(64) uint64_t* cursor_ = nullptr;
  size_t room_ = 0;
  uint64_t turns_ = 0;     // chunks taken
  uint64_t recycled_ = 0;  // of those, how many were used again

  alignas(64) Head* head_;
  uint64_t* memory_;
  size_t maxChunks_;
  std::atomic<size_t> fresh_ = 0;

  alignas(64) std::atomic<uint64_t> released_ = 0;
  uint64_t read_ = 0;
  uint64_t readAtPrefault_ = 0;
};

}  // namespace framescope::producer
