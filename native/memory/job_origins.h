#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "stacks/snapshot.h"

namespace framescope::memory {

// The stacks from which the pool's jobs were queued, so that what a job allocates belongs to that JavaScript.
// A copy is unwound only if one of the job's allocations is sampled and stays alive.
class JobOrigins {
 public:
  struct Origin {
    static constexpr size_t kMostWords = 2048;

    std::atomic<uint64_t> job = 0;
    std::atomic<uint32_t> users = 0;  // the job, and each sample that waits to be unwound
    stacks::Registers registers;
    size_t words = 0;
    std::array<uint64_t, kMostWords> stack;

    [[nodiscard]] stacks::StackCopy copy() const {
      return stacks::StackCopy::of({reinterpret_cast<const uint8_t*>(stack.data()), words * sizeof(uint64_t)});
    }
  };

  JobOrigins() : hasKey_(pthread_key_create(&current_, nullptr) == 0) {}

  // For the thread that queues. `top` is the end of its stack. While all places are taken, a job has no origin.
  void noteQueued(uint64_t job, const uint64_t* top);
  void noteDelivered(uint64_t job);
  // For a thread of the pool. 0 is no job.
  void noteRunning(uint64_t job);
  // The origin of the calling thread's job, or null. The caller becomes one of its users. Safe inside malloc.
  [[nodiscard]] Origin* share() const;
  // Releases the origins of all jobs, since nobody will report their delivery any more.
  void clear();

 private:
  Origin* find(uint64_t job);

  // A pthread key, since a library's thread_local may call malloc at its first use.
  pthread_key_t current_{};
  bool hasKey_;
  std::array<std::atomic<Origin*>, 64> origins_{};
};

}  // namespace framescope::memory
