#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "producer/channel.h"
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
  [[nodiscard]] uint64_t dropped() const;
  // If this is the main thread's channel: for at least how long its event loop has not turned. Otherwise 0.
  [[nodiscard]] uint64_t mainLoopStuckNs() const;

 private:
  struct Outlet {
    producer::Series* series;
    sinks::Feeds feeds;
    uint64_t drained = 0;
  };

  std::shared_ptr<producer::Channel> channel_;
  std::vector<Outlet> outlets_;
  uint64_t frozenAt_ = 0;
  uint64_t loopTurns_ = 0;
  uint64_t turnedAtNs_ = 0;
  uint64_t drainedAtNs_ = 0;
  uint64_t closedAt_ = producer::Channel::kStillOpen;
};

}  // namespace framescope::session
