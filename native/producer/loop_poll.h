#pragma once

#include <atomic>
#include <cstdint>

namespace framescope::producer {

// What other threads may know of an event loop.
class LoopPoll {
 public:
  explicit LoopPoll(int fd) : fd_(fd) {}

  // The loop's side. It waits from the start of a poll until JavaScript or the collector runs again.
  void setWaiting(bool isWaiting) {
    const State state = isWaiting ? kWaiting : kWorking;
    if (state_.load(std::memory_order_relaxed) != state && state_.exchange(state) == kParked) ++wakings_;
  }

  // The descriptor on which it waits for something to do.
  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] bool isWaiting() const { return state_ != kWorking; }

  // Parks a waiting loop. Its waking will count in wakings(), so nobody has to look at it until then.
  void park() {
    State waiting = kWaiting;
    state_.compare_exchange_strong(waiting, kParked);
  }
  // For whoever finds that a parked loop's thread has run, although the loop has not said so.
  void unpark() {
    if (State parked = kParked; state_.compare_exchange_strong(parked, kWaiting)) ++wakings_;
  }
  [[nodiscard]] bool isParked() const { return state_ == kParked; }
  // How often any parked loop has woken.
  static uint64_t wakings() { return wakings_; }

 private:
  enum State : uint8_t { kWorking, kWaiting, kParked };

  static inline std::atomic<uint64_t> wakings_ = 0;

  int fd_;
  std::atomic<State> state_ = kWorking;
};

}  // namespace framescope::producer
