#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace framescope::producer {

// An empty job in libuv's queue, which is first in, first out. It waits as long as the job beside it.
struct PoolProbe {
  std::atomic<uint64_t> startedNs = 0;
};

// The event loop of the calling thread, as far as causes need it. Times are on CLOCK_MONOTONIC.
class EventLoop {
 public:
  virtual ~EventLoop() = default;

  // How long it has waited for something to do, in all.
  [[nodiscard]] virtual uint64_t idleNs() const = 0;
  // When it last looked at the clock, as it does after a poll and before each timer. In whole milliseconds.
  [[nodiscard]] virtual uint64_t callbackStartNs() const = 0;
  // Whether a timer, a socket, a port or a request keeps it alive.
  [[nodiscard]] virtual bool hasMoreToServe() const = 0;

  // The program's requests that are under way: jobs for the pool, and sockets' connects and writes.
  [[nodiscard]] virtual uint32_t requests() const = 0;
  // A number that changes when a socket is opened, or has a write to wait for. It takes a walk through all of them.
  [[nodiscard]] virtual uint64_t socketsStamp() const = 0;
  // The pool's size if all its threads may be taken, and otherwise 0.
  virtual uint32_t sizeOfFullPool() = 0;
  // Only once the program has given the pool work, because the first job fixes its size.
  virtual std::shared_ptr<PoolProbe> queueProbe() = 0;
  // Takes one out of the queue, where it would keep the loop alive.
  virtual void withdraw(const PoolProbe& probe) = 0;
};

// What the JavaScript runtime lets us see of a thread. Bun and Deno show neither.
struct Runtime {
  bool tellsOfPauses = false;
  EventLoop* loop = nullptr;
};

}  // namespace framescope::producer
