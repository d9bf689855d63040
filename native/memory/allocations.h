#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "memory/job_origins.h"
#include "stacks/memory.h"
#include "stacks/snapshot.h"

namespace framescope::memory {

// Samples malloc's blocks by their bytes, and knows which of the sampled ones are still alive.
//
// isDue(), sample() and forget() run inside malloc and free, on any thread. So they allocate nothing, take no lock, and
// use no thread_local. One thread at a time may use the rest.
class Allocations {
 public:
  // A sampled block, and the bytes that it stands for.
  struct Sample {
    uint32_t entry;
    uint32_t serial;
    uint64_t bytes;
  };
  // `origin` is null outside a job.
  using Visit = std::function<void(const Sample&, const stacks::Snapshot&, const JobOrigins::Origin* origin)>;

  // Null while nothing is sampled.
  static Allocations* running() { return running_.load(std::memory_order_acquire); }
  // Null if another capture samples them already. Throws std::system_error.
  static Allocations* start();
  void stop();

  // Counts the bytes of a block that is about to be allocated. If this is true, give that block to sample().
  static bool isDue(size_t bytes) {
    // Threads that share a lane may lose a step of its count, which shifts a sample a little.
    Lane& lane = ownLane();
    const uint64_t left = lane.bytesLeft.load(std::memory_order_relaxed) - bytes;
    lane.bytesLeft.store(left, std::memory_order_relaxed);
    return static_cast<int64_t>(left) < 0;
  }
  static void sample(void* block, size_t bytes);

  static void forget(void* block) {
    if (occupied_[bucketOf(block)].load(std::memory_order_relaxed) != 0) [[unlikely]]
      remove(block);
  }

  // Shows the samples that are new and still alive.
  void collect(const Visit& visit);
  static bool isAlive(const Sample& sample) { return entries_[sample.entry].serial == sample.serial; }
  // Sets how often it samples, by the samples since the last call and by how many are alive.
  void pace(size_t alive);

  JobOrigins& origins() { return origins_; }

  // Throws std::system_error.
  Allocations();

 private:
  static constexpr size_t kBuckets = 8192;
  static constexpr size_t kWays = 4;
  static constexpr size_t kCopies = 128;

  struct alignas(64) Lane {
    std::atomic<uint64_t> bytesLeft;
    std::atomic<uint64_t> meanGap;  // the mean with which `bytesLeft` was drawn
  };
  struct Entry {
    std::atomic<void*> block;
    std::atomic<uint32_t> serial;
    std::atomic<uint32_t> copy;
  };
  // A sample that waits to be collected. Its state is its serial, or one of these.
  enum CopyState : uint8_t { kUnused, kBusy, kFirstSerial };
  struct Copy {
    std::atomic<uint32_t> state;
    Sample sample;
    stacks::Snapshot snapshot;
    JobOrigins::Origin* origin;
  };

  static size_t hashOf(const void* pointer) {
    return (reinterpret_cast<uintptr_t>(pointer) * 0x9E3779B97F4A7C15U) >> 40U;
  }
  static size_t bucketOf(const void* block) { return hashOf(block) % kBuckets; }
  static Lane& ownLane() { return lanes_[hashOf(__builtin_thread_pointer()) % lanes_.size()]; }
  static void remove(void* block);
  static void release(Copy& copy);
  void draw(Lane& lane);
  void add(void* block, uint64_t bytes);

  static std::atomic<Allocations*> running_;
  static std::array<Lane, 256> lanes_;
  // How many entries each bucket has. It is small, so that a free() seldom misses the cache for it.
  static std::array<std::atomic<uint8_t>, kBuckets> occupied_;
  static std::array<Entry, kBuckets * kWays> entries_;

  std::array<Copy, kCopies> copies_{};
  stacks::Copier copier_{kCopies};
  JobOrigins origins_;
  std::atomic<uint64_t> meanGap_ = 0;
  std::atomic<uint64_t> random_ = 0;
  std::atomic<uint32_t> serials_ = 0;
  std::atomic<uint32_t> recentSamples_ = 0;
};

}  // namespace framescope::memory
