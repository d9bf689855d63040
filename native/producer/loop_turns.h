#pragma once

#include <optional>

#include "producer/runtime.h"
#include "producer/thread_account.h"

namespace framescope::producer {

// Follows an event loop through its stretches. A stretch lasts from one poll's return to the start of the next,
// and whatever becomes ready during it must wait for its end.
class LoopTurns {
 public:
  using Moment = ThreadAccount::Moment;

  struct Stretch {
    Moment start;
    Moment end;
    bool isFirst = false;

    [[nodiscard]] uint64_t lengthNs() const { return end.atNs - start.atNs; }
  };

  LoopTurns(const EventLoop& loop, const Moment& now) : loop_(loop), polled_(now), idleNs_(loop.idleNs()) {}

  // The stretch so far.
  [[nodiscard]] Stretch current(const Moment& now) const {
    Stretch stretch{.start = polled_, .end = now, .isFirst = !previous_};
    stretch.start.atNs = std::min(now.atNs, polled_.atNs + (loop_.idleNs() - idleNs_));
    return stretch;
  }

  // Null before the first poll.
  [[nodiscard]] const Stretch* previous() const { return previous_ ? &*previous_ : nullptr; }

  // The loop is about to poll.
  const Stretch& turn(const Moment& now) {
    const Stretch ended = current(now);
    idleNs_ += ended.start.atNs - polled_.atNs;
    polled_ = now;
    return previous_.emplace(ended);
  }

 private:
  const EventLoop& loop_;
  Moment polled_;
  uint64_t idleNs_;
  std::optional<Stretch> previous_;
};

}  // namespace framescope::producer
