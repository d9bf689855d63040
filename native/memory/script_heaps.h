#pragma once

#include <sys/types.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "memory/parts.h"

namespace framescope::memory {

// One JavaScript heap, in bytes.
struct HeapFigures {
  uint64_t total = 0;
  uint64_t resident = 0;
  uint64_t used = 0;
  uint64_t limit = 0;
  uint64_t external = 0;
};

// Sampled JavaScript objects that are alive. The functions have V8's names, from the inside out.
struct HeldObjects {
  std::vector<std::string> functions;
  uint64_t bytes = 0;
};

// The heaps of the threads that are watched. Only a thread itself can measure its heap, so each leaves its figures
// here.
class ScriptHeaps {
 public:
  struct Totals {
    HeapFigures figures;  // `limit` is not summed
    ScriptClaims claims;
    uint64_t arrayBuffers = 0;
    // What outlived each thread's last full collection. The time is that of the thread which kept most, or 0.
    uint64_t collectedAtNs = 0;
    uint64_t keptHeap = 0;
    uint64_t keptBuffers = 0;
    uint64_t heapRoom = UINT64_MAX;  // of the heap that is nearest to its limit
    uint64_t version = 0;
  };

  // These are for the thread itself. Any thread may call `interrupt`, to have it publish soon.
  void join(pid_t tid, std::function<void()> interrupt);
  void publish(pid_t tid, const HeapFigures& figures, bool followsFullCollection);
  void publishArrayBuffers(pid_t tid, uint64_t bytes);
  void publishObjects(pid_t tid, std::vector<HeldObjects> objects);
  // The main thread's last figures stay, since a capture's last round comes after it.
  void leave(pid_t tid);

  // Interrupts the threads that run JavaScript without a pause, and waits briefly for their figures.
  void refresh();
  // Nothing while no thread has published.
  std::optional<Totals> totals();
  std::vector<HeldObjects> objects();
  uint64_t objectBytes();
  // While it is above 0, threads with large heaps sample their objects.
  std::atomic<int>& objectSamplers() { return objectSamplers_; }

 private:
  struct Kept {
    uint64_t collectedAtNs = 0;
    uint64_t heap = 0;
    uint64_t buffers = 0;
  };
  struct Heap {
    std::function<void()> interrupt;
    std::optional<HeapFigures> figures;
    uint64_t publishedAtNs = 0;
    bool isAsked = false;
    uint64_t arrayBuffers = 0;
    uint64_t sharedBuffers = 0;  // V8 leaves these out of `external`
    uint64_t foreignBuffers = 0;
    Kept latest;
    Kept settled;
    std::vector<HeldObjects> objects;
  };

  [[nodiscard]] const Heap* largestKeeper() const;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::map<pid_t, Heap> heaps_;
  uint64_t version_ = 0;
  uint64_t keeperLeftAtNs_ = 0;
  std::atomic<int> objectSamplers_ = 0;
};

}  // namespace framescope::memory
