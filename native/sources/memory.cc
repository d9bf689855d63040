#include "sources/memory.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "os/cgroup.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/immortal.h"
#include "sinks/json.h"

namespace framescope::sources {

namespace {

using sinks::MemoryFigure;

constexpr size_t kFirstPartGauge = 6;
// A look takes longer where malloc has many free chunks, so the gap is at least this many times what the last one took.
constexpr uint64_t kPartsGapPerCost = 1000;
// While the resident size stands still, the parts change little.
constexpr uint64_t kNotableBytes = uint64_t{1} << 20U;
constexpr uint64_t kQuietGapNs = 1'000'000'000;
constexpr uint64_t kOwnGapNs = 10'000'000'000;

uint64_t threadsCpuNs() { return os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0); }

}  // namespace

MemorySource::MemorySource(producer::Intake& intake, const std::vector<const producer::Scope*>& gauges,
                           const sinks::Sinks& live, uint64_t originNs)
    : live_(live), originNs_(originNs) {
  for (const producer::Scope* gauge : gauges)
    gauges_.push_back({.series = intake.processSeries(*gauge, producer::RecordKind::kLevel), .feeds = {}});
}

// A reader's round runs on a thread of the program, which must not be held for this.
bool MemorySource::arePartsDue(const sinks::Round& round, uint64_t resident) const {
  if (round.occasion != sinks::Round::Occasion::kPeriod) return round.isLast();
  const bool isNewHeight = resident > mostResident_ + (mostResident_ / 20);
  const bool hasMoved = std::max(resident, lastResident_) - std::min(resident, lastResident_) >= kNotableBytes;
  return isNewHeight || os::monotonicNs() >= partsDueNs_ + (hasMoved ? 0 : kQuietGapNs);
}

void MemorySource::addParts(Look& look, bool isLast) {
  try {
    if (!std::exchange(isAllocatorSought_, true)) glibc_ = std::make_unique<memory::GlibcHeap>();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): describeAllocator() tells of it
  }
  const uint64_t nowNs = os::monotonicNs();
  auto& figures = look.figures;
  if (isLast || nowNs >= ownDueNs_) {
    ownDueNs_ = nowNs + kOwnGapNs;
    figures[MemoryFigure::kOwn] = os::readOwnSharedBytes();
  }
  const uint64_t beforeNs = threadsCpuNs();
  auto& heaps = os::immortal<memory::ScriptHeaps>();
  if (!isLast && look.footprint.resident >= lastResident_ + (4 * kNotableBytes)) heaps.refresh();
  look.heaps = heaps.totals();
  const auto malloced = glibc_ ? glibc_->measure() : std::nullopt;
  lastResident_ = look.footprint.resident;
  mostResident_ = std::max(mostResident_, lastResident_);
  figures[MemoryFigure::kResident] = lastResident_;
  if (const uint64_t peak = os::readPeakBytes(); peak > peakAtStart_) figures[MemoryFigure::kPeak] = peak;
  if (const auto cpuNs = os::readClock(CLOCK_PROCESS_CPUTIME_ID)) figures[MemoryFigure::kCpuTime] = *cpuNs;
  if (nowNs >= limitDueNs_) {
    const auto limit = os::readMemoryLimit();
    limitDueNs_ = nowNs + (limit ? kQuietGapNs : kOwnGapNs);
    if (limit) figures.insert({{MemoryFigure::kLimit, limit->bytes}, {MemoryFigure::kLimitUsed, limit->usedBytes}});
  } else {
    partsDueNs_ = nowNs + (kPartsGapPerCost * (threadsCpuNs() - beforeNs));
  }
  // Without V8's figures, its heaps and Buffers would pass for native memory.
  if (!look.heaps) return;
  const memory::Parts& parts = look.parts.emplace(memory::splitIntoParts(look.footprint, look.heaps->claims, malloced));
  figures.insert({{MemoryFigure::kHeap, parts.heap}, {MemoryFigure::kBuffers, parts.buffers}});
  figures[MemoryFigure::kUsedHeap] = look.heaps->figures.used;
  if (parts.native) figures[MemoryFigure::kNative] = *parts.native;
  if (parts.allocator) figures[MemoryFigure::kAllocator] = *parts.allocator;
  if (look.heaps->collectedAtNs == 0) return;
  figures.insert({{MemoryFigure::kCollectedAt, os::growth(originNs_, look.heaps->collectedAtNs)},
                  {MemoryFigure::kKeptHeap, look.heaps->keptHeap},
                  {MemoryFigure::kKeptBuffers, look.heaps->keptBuffers},
                  {MemoryFigure::kHeapRoom, look.heaps->heapRoom}});
}

void MemorySource::freeze() {
  const std::scoped_lock lock(mutex_);
  if (const auto footprint = os::readFootprint())
    addParts(frozen_.emplace(Look{.footprint = *footprint, .heaps = {}, .parts = {}, .figures = {}}), true);
}

std::optional<MemorySource::Look> MemorySource::look(const sinks::Round& round) {
  if (!round.isLast() && round.nowNs < dueNs_) return std::nullopt;
  dueNs_ = round.nowNs + kOncePerPeriodNs;
  if (frozen_) return round.isLast() ? frozen_ : std::nullopt;
  const auto footprint = os::readFootprint();
  if (!footprint) return std::nullopt;
  Look now{.footprint = *footprint, .heaps = os::immortal<memory::ScriptHeaps>().totals(), .parts = {}, .figures = {}};
  if (arePartsDue(round, footprint->resident)) addParts(now, round.isLast());
  return now;
}

void MemorySource::describeAllocator(const sinks::Sinks& sinks) {
  if (!isAllocatorSought_ || std::exchange(isAllocatorDescribed_, true)) return;
  const bool isTuned = os::firstSetting("MALLOC_MMAP_THRESHOLD_") ||
                       os::firstSetting("GLIBC_TUNABLES").value_or("").find("mmap_threshold") != std::string::npos;
  const char* state = glibc_ && glibc_->isFound() ? "read" : "foreign";
  sinks::JsonObject entry;
  entry.text("type", "allocator").text("state", glibc_ ? state : "unreadable").flag("isTuned", isTuned);
  sinks.describe(entry.str(), "allocator");
}

void MemorySource::feedGauges(const std::optional<Look>& look, const sinks::Round& round, const sinks::Sinks& sinks) {
  std::array<std::optional<uint64_t>, kFirstPartGauge + 5> bytes;
  const auto put = [&bytes](size_t first, std::initializer_list<std::optional<uint64_t>> figures) {
    std::ranges::copy(figures, &bytes.at(first));
  };
  if (look) put(0, {look->footprint.resident, look->footprint.reserved});
  if (look && look->heaps && std::exchange(heapsVersion_, look->heaps->version) != look->heaps->version) {
    const memory::HeapFigures& heap = look->heaps->figures;
    put(2, {heap.total, heap.used, heap.external, look->heaps->arrayBuffers});
  }
  if (look && look->parts) {
    const auto& [heap, buffers, native, allocator, other] = *look->parts;
    put(kFirstPartGauge, {heap, buffers, native, allocator, other});
  }
  for (size_t index = 0; index < gauges_.size(); ++index) {
    auto& [series, feeds] = gauges_[index];
    if (!feeds) feeds = (index < kFirstPartGauge ? sinks : live_).open(*series);
    if (const auto& figure = bytes.at(index)) {
      const double mebibytes = static_cast<double>(*figure) / (1024 * 1024);
      nvtx::sample(series->scope->counter, mebibytes);
      producer::Record record{};
      record.setBody(producer::Level{mebibytes});
      feeds->add({.record = record, .startNs = round.nowNs, .elapsedNs = 0});
    }
    feeds->endRound(round, round.isLast());
  }
}

void MemorySource::gather(const sinks::Round& round, const sinks::Sinks& sinks) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Look> now = look(round);
  feedGauges(now, round, sinks);
  if (!now || now->figures.empty()) return;
  describeAllocator(sinks);
  std::string payload;
  for (const auto& [figure, value] : now->figures) {
    const bool isTime = figure == MemoryFigure::kCpuTime || figure == MemoryFigure::kCollectedAt;
    sinks::appendVarints(payload, {static_cast<uint64_t>(figure), value / (isTime ? 1000 : 1024)});
  }
  sinks.addBlock(sinks::BlockType::kMemory, payload, round);
}

}  // namespace framescope::sources
