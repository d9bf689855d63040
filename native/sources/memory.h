#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/glibc_heap.h"
#include "memory/parts.h"
#include "memory/script_heaps.h"
#include "producer/intake.h"
#include "sources/source.h"

namespace framescope::sources {

// The process's memory: the built-in gauges, and the parts into which it splits.
class MemorySource : public Source {
 public:
  // The gauges are in the order of lib/runtime/instrument/runtime-watch.ts. A file has the parts in blocks of their
  // own, so their gauges go only to `live`.
  MemorySource(producer::Intake& intake, const std::vector<const producer::Scope*>& gauges, const sinks::Sinks& live,
               uint64_t originNs);

  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override;
  // Takes the last look as the program ends, since Node frees what it held before the last round. For the main thread.
  void freeze();

 private:
  struct Gauge {
    std::unique_ptr<producer::Series> series;
    std::optional<sinks::Feeds> feeds;
  };
  struct Look {
    os::Footprint footprint;
    std::optional<memory::ScriptHeaps::Totals> heaps;
    std::optional<memory::Parts> parts;
    std::map<sinks::MemoryFigure, uint64_t> figures;
  };

  std::optional<Look> look(const sinks::Round& round);
  [[nodiscard]] bool arePartsDue(const sinks::Round& round, uint64_t resident) const;
  void addParts(Look& look, bool isLast);
  void describeAllocator(const sinks::Sinks& sinks);
  void feedGauges(const std::optional<Look>& look, const sinks::Round& round, const sinks::Sinks& sinks);

  const sinks::Sinks& live_;
  uint64_t originNs_;
  std::vector<Gauge> gauges_;
  uint64_t heapsVersion_ = 0;
  uint64_t dueNs_ = 0;
  const uint64_t peakAtStart_ = os::readPeakBytes();

  std::mutex mutex_;  // guards all below
  std::optional<Look> frozen_;
  std::unique_ptr<memory::GlibcHeap> glibc_;
  bool isAllocatorSought_ = false;
  bool isAllocatorDescribed_ = false;
  uint64_t partsDueNs_ = 0;
  uint64_t limitDueNs_ = 0;
  uint64_t ownDueNs_ = 0;
  uint64_t lastResident_ = 0;
  uint64_t mostResident_ = 0;
};

}  // namespace framescope::sources
