#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "producer/intake.h"
#include "sources/source.h"

namespace framescope::sources {

// Bytes, in the order of lib/runtime/instrument/runtime-watch.ts: a JavaScript heap's four figures.
using HeapBytes = std::array<double, 4>;
// MiB: resident and virtual memory, then the sums of the heaps' figures.
using MemoryFigures = std::array<std::optional<double>, 6>;

// The process's memory. Only a thread itself can measure its heap, so each leaves its figures here.
class Memory {
 public:
  void publish(pid_t tid, const HeapBytes& heap);
  // When the main thread leaves, the figures are frozen, because a capture's last sample is taken after Node has
  // freed its memory.
  void noteLeaving(pid_t tid);

  // The heaps' figures are left out unless some thread has published since `version`.
  MemoryFigures measure(uint64_t& version);

 private:
  std::mutex mutex_;
  std::map<pid_t, HeapBytes> heaps_;
  uint64_t version_ = 0;
  std::optional<std::string> lastPages_;
};

// Samples that memory into the built-in gauges.
class MemorySource : public Source {
 public:
  // The gauges are in the order of MemoryFigures.
  MemorySource(producer::Intake& intake, const std::vector<const producer::Scope*>& gauges);

  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override;

 private:
  struct Gauge {
    std::unique_ptr<producer::Series> series;
    std::optional<sinks::Feeds> feeds;
  };

  std::vector<Gauge> gauges_;
  uint64_t heapsVersion_ = 0;
  uint64_t dueNs_ = 0;
};

}  // namespace framescope::sources
