#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "producer/channel.h"
#include "session/open_calls.h"
#include "session/timeline.h"
#include "sinks/sink.h"

namespace framescope::session {

// Moves one channel's records from its ring to the sinks.
class ChannelDrain {
 public:
  explicit ChannelDrain(std::shared_ptr<producer::Channel> channel) : channel_(std::move(channel)) {}

  // Fixes what the next drain() takes. The timeline is advanced in between, so it covers all those records.
  void freeze();
  void drain(const Timeline& timeline, const sinks::Round& round, const sinks::Sinks& sinks);

  // Whether the thread had left by the last freeze(), so that nothing more can come.
  [[nodiscard]] bool isSpent() const { return closedAt_ != producer::Channel::kStillOpen; }
  // Whether it is a worker's that has had nothing to tell for a second, and has not woken since the last drain().
  [[nodiscard]] bool isAtRest() const;
  [[nodiscard]] uint64_t dropped() const;
  [[nodiscard]] const std::shared_ptr<producer::Channel>& channel() const { return channel_; }
  // How far its ring has been drained.
  [[nodiscard]] uint64_t position() const { return frozenAt_; }
  // Its event loop is known to have turned after this time.
  [[nodiscard]] uint64_t turnedAfterNs() const { return turnedAfterNs_; }
  // The calls that have been open for at least this long.
  [[nodiscard]] std::vector<UnendedCall> openCalls(const Timeline& timeline, uint64_t leastNs) const;
  // For the main thread's channel, the least time for which its event loop has been stuck. Otherwise 0.
  [[nodiscard]] uint64_t mainLoopStuckNs() const;

 private:
  struct Outlet {
    producer::Series* series;
    sinks::Feeds feeds;
    uint64_t drained = 0;
  };

  void noteRest(const Timeline& timeline, const sinks::Round& round, bool hasInterval);

  std::shared_ptr<producer::Channel> channel_;
  std::vector<Outlet> outlets_;
  uint64_t frozenAt_ = 0;
  uint64_t loopTurns_ = 0;
  // Its latest turn lies between these two.
  uint64_t turnedAfterNs_ = 0;
  uint64_t turnedAtNs_ = 0;
  uint64_t drainedAtNs_ = 0;
  uint64_t closedAt_ = producer::Channel::kStillOpen;
  bool wasParked_ = false;  // at the last freeze()
  bool wasQuiet_ = false;
};

}  // namespace framescope::session
