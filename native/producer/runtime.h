#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "producer/loop_poll.h"

namespace framescope::producer {

// The event loop of the calling thread, as far as causes need it. Times are on CLOCK_MONOTONIC.
class EventLoop {
 public:
  virtual ~EventLoop() = default;

  [[nodiscard]] virtual std::shared_ptr<LoopPoll> poll() const = 0;
  // When its latest poll returned. Empty if that did not have to wait.
  virtual std::optional<uint64_t> wokeAtNs() = 0;
  // Whether a timer, a socket or a port keeps it alive, or a request that may be older than the current stretch.
  [[nodiscard]] virtual bool hasMoreToServe() const = 0;
};

// What the JavaScript runtime lets us see of a thread. Bun and Deno show none of it.
struct Runtime {
  bool tellsOfPauses = false;
  bool tellsOfJobs = false;
  EventLoop* loop = nullptr;
};

}  // namespace framescope::producer
