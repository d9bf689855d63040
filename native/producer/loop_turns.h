#pragma once

#include <optional>

#include "producer/runtime.h"
#include "producer/thread_account.h"

namespace framescope::producer {

// A stretch of this length is a stall.
constexpr uint64_t kStallNs = 50'000'000;

// Follows an event loop through its stretches. A stretch lasts from one poll's return to the start of the next,
// and whatever becomes ready during it must wait for its end.
class LoopTurns {
 public:
  using Moment = ThreadAccount::Moment;

  struct Stretch {
    Moment start;
    Moment end;
    bool isFirst = false;
    bool followsSleep = false;

    [[nodiscard]] uint64_t lengthNs() const { return end.atNs - start.atNs; }
  };

  LoopTurns(EventLoop& loop, const Moment& now) : loop_(loop), polled_(now), awakeSinceNs_(now.atNs) {}

  // The stretch so far.
  [[nodiscard]] Stretch current(const Moment& now) const;
  // How long the loop has gone without sleeping.
  [[nodiscard]] uint64_t awakeNs(uint64_t nowNs) const;
  // The loop is about to poll.
  const Stretch& turn(const Moment& now);

  // What kept the loop from something that it delivers now, and that cannot have been ready before `earliestNs`.
  // A socket does not tell when it became ready, so with a `readyNs` of 0 this is the most that it can have been held.
  [[nodiscard]] Causes heldUntil(const Moment& now, uint64_t readyNs, uint64_t earliestNs) const;

 private:
  EventLoop& loop_;
  Moment polled_;
  uint64_t awakeSinceNs_;
  std::optional<Stretch> previous_;
};

}  // namespace framescope::producer
