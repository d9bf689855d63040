#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "stacks/snapshot.h"

// Sampling without perf_event_open. A timer on a thread's CPU clock sends it a signal, and the handler copies the
// stack.
//
// Such a timer fires only while its thread runs, and only on the kernel's tick. Since Linux 5.10 on x64 and 5.16 on
// arm64 it fires on the way back to user space, so it interrupts no system call. The signal is a real-time one that
// nobody else handles, because V8's profiler owns SIGPROF.
namespace framescope::stacks {

// Where the handlers leave their snapshots. A signal may arrive after its timer is gone, so a pool is never freed.
class SignalPool {
 public:
  // A pool that nobody else holds. Throws std::system_error.
  static std::shared_ptr<SignalPool> borrow();

  // Adds the new snapshots, which stay valid until release(). Returns how many found no room.
  uint64_t take(std::vector<Snapshot>& snapshots);
  void release();

  // Called in the signal handler.
  void put(const ucontext_t& context);

 private:
  static constexpr size_t kSlots = 256;
  enum State : uint8_t { kFree, kFilling, kFull, kTaken };

  Copier copier_{kSlots};
  std::array<std::atomic<State>, kSlots> states_{};
  std::array<Snapshot, kSlots> snapshots_;
  std::atomic<uint64_t> lost_ = 0;
};

class TimerProbe {
 public:
  // Null if no signal is free, or the kernel refuses. It starts with setPeriod().
  static std::unique_ptr<TimerProbe> open(pid_t tid, SignalPool& pool);

  explicit TimerProbe(int timer) : timer_(timer) {}
  TimerProbe(const TimerProbe&) = delete;
  TimerProbe& operator=(const TimerProbe&) = delete;
  ~TimerProbe();

  void setPeriod(uint64_t periodNs) const;

 private:
  int timer_;
};

}  // namespace framescope::stacks
