#include "sources/memory.h"

#include <unistd.h>

#include <cstdlib>

#include "os/file.h"
#include "os/immortal.h"

namespace framescope::sources {

constexpr const char* kPagesPath = "/proc/self/statm";

void Memory::publish(pid_t tid, const HeapBytes& heap) {
  const std::scoped_lock lock(mutex_);
  heaps_[tid] = heap;
  ++version_;
}

void Memory::noteLeaving(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  if (tid == getpid())
    lastPages_ = os::readLine(kPagesPath);
  else
    heaps_.erase(tid);
}

MemoryFigures Memory::measure(uint64_t& version) {
  constexpr double kMiB = 1024 * 1024;
  constexpr size_t kFirstHeapFigure = 2;
  MemoryFigures figures;
  auto pages = os::readLine(kPagesPath);
  const std::scoped_lock lock(mutex_);
  if (lastPages_) pages = lastPages_;
  if (pages) {
    char* rest = nullptr;
    figures[1] = static_cast<double>(std::strtoull(pages->c_str(), &rest, 10)) * getpagesize() / kMiB;
    figures[0] = static_cast<double>(std::strtoull(rest, nullptr, 10)) * getpagesize() / kMiB;
  }
  if (version == version_) return figures;
  version = version_;
  for (const auto& [tid, heap] : heaps_) {
    for (size_t index = 0; index < heap.size(); ++index) {
      auto& sum = figures.at(kFirstHeapFigure + index);
      sum = sum.value_or(0) + (heap.at(index) / kMiB);
    }
  }
  return figures;
}

MemorySource::MemorySource(producer::Intake& intake, const std::vector<const producer::Scope*>& gauges) {
  for (const producer::Scope* gauge : gauges)
    gauges_.push_back({.series = intake.processSeries(*gauge, producer::RecordKind::kLevel), .feeds = {}});
}

void MemorySource::gather(const sinks::Round& round, const sinks::Sinks& sinks) {
  MemoryFigures figures;
  if (round.isLast() || round.nowNs >= dueNs_) {
    dueNs_ = round.nowNs + kOncePerPeriodNs;
    figures = os::immortal<Memory>().measure(heapsVersion_);
  }
  for (size_t index = 0; index < gauges_.size(); ++index) {
    auto& [series, feeds] = gauges_[index];
    if (!feeds) feeds = sinks.open(*series);
    if (const auto& figure = figures.at(index)) {
      nvtx::sample(series->scope->counter, *figure);
      producer::Record record{};
      record.setBody(producer::Level{*figure});
      feeds->add({.record = record, .startNs = round.nowNs, .elapsedNs = 0});
    }
    feeds->endRound(round, round.isLast());
  }
}

}  // namespace framescope::sources
