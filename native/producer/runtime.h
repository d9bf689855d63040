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

  // The descriptor on which it waits for something to do.
  [[nodiscard]] virtual int pollFd() const = 0;
  // How long it has waited for something to do, in all.
  [[nodiscard]] virtual uint64_t idleNs() const = 0;
  // When the latest callback ended, with the microtasks that followed it.
  [[nodiscard]] virtual uint64_t callbackEndNs() const = 0;
  // Whether a timer, a socket or a port keeps it alive, or a request that may be older than the current stretch.
  [[nodiscard]] virtual bool hasMoreToServe() const = 0;

  // The program's requests that are under way: jobs for the pool, and what sockets have yet to do.
  [[nodiscard]] virtual uint32_t requests() const = 0;
  // A number that changes when a socket is opened, connects, writes or shuts down. It takes a walk through them all.
  [[nodiscard]] virtual uint64_t socketsStamp() const = 0;
  // Whether the program is known to have started the pool. It looks for proof among the requests under way.
  virtual bool hasPool() = 0;
  [[nodiscard]] virtual bool mayPoolBeFull() const = 0;
  // 0 unless it is certain.
  [[nodiscard]] virtual uint32_t poolSize() const = 0;
  // Only if it `hasPool()`, because the first job fixes the pool's size.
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
