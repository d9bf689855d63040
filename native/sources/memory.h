#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace framescope::capture {

// Bytes, in the order of lib/runtime/instrument/heap-watch.ts: a JavaScript heap's four figures.
using HeapBytes = std::array<double, 4>;
// MiB: resident and virtual memory, then the sums of the heaps' figures.
using MemoryFigures = std::array<std::optional<double>, 6>;

// The process's memory. Only a thread itself can measure its heap, so each leaves its figures here.
class Memory {
 public:
  void publish(pid_t tid, const HeapBytes& heap);
  // When the main thread leaves, the figures stay as they are: a capture's last sample comes after Node has freed all.
  void noteLeaving(pid_t tid);

  // The heaps' figures are left out unless some thread has published since `version`.
  MemoryFigures measure(uint64_t& version);

 private:
  std::mutex mutex_;
  std::map<pid_t, HeapBytes> heaps_;
  uint64_t version_ = 0;
  std::optional<std::string> lastPages_;
};

}  // namespace framescope::capture
