#include "sinks/live_sink.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "counters/count.h"
#include "sinks/json.h"

namespace framescope::sinks {

namespace {

using producer::kStageStates;
using producer::Role;
using producer::Series;
using producer::SeriesKind;
using Part = LiveMetric::Part;

constexpr size_t kRecentSyncs = 8;

double asNumber(uint64_t bits) { return std::bit_cast<double>(bits); }

}  // namespace

std::vector<Sample> History::last(uint64_t wanted) const {
  const size_t count = std::min<uint64_t>(wanted, samples.size());
  std::vector<Sample> result;
  result.reserve(count);
  for (size_t back = count; back > 0; --back)
    result.push_back(samples[(nextSlot + samples.size() - back) % samples.size()]);
  return result;
}

KeptMetric& LiveSink::find(const Series& series, Part part, const std::string& partName) {
  KeptMetric*& metric = byName_[{series.scope, series.device, part, partName}];
  if (metric != nullptr) return *metric;
  metric = &metrics_.emplace_back();
  // A scope's own metric has the scope's id, so that records name their parent by its uid.
  const bool isScopes = part == Part::kWhole && series.device == nullptr;
  metric->uid = isScopes ? series.scope->id : static_cast<uint32_t>(producer::kMaxScopes + metrics_.size());
  metric->scope = series.scope;
  metric->device = series.device;
  metric->part = part;
  metric->partName = partName;
  return *metric;
}

void LiveSink::addSample(KeptMetric& metric, const Sample& sample) const {
  ++metric.samples;
  if (std::isfinite(sample.value)) {
    ++metric.finite;
    metric.total += sample.value;
    metric.minimum = std::min(metric.minimum, sample.value);
    metric.maximum = std::max(metric.maximum, sample.value);
  }
  auto& [samples, nextSlot] = metric.history;
  if (samples.size() < history_) {
    samples.push_back(sample);
  } else if (history_ > 0) {
    samples[nextSlot] = sample;
    if (++nextSlot == history_) nextSlot = 0;
  }
}

class LiveSink::SeriesFeed : public Feed {
 public:
  SeriesFeed(LiveSink& sink, const Series& series);

  void add(const PlacedRecord& placed) override;
  void endRound(const Round& round, bool isFeedsLast) override;

 private:
  void addCall(const PlacedRecord& call) const;
  void addTimed(const PlacedRecord& call);
  void addShares(uint64_t nowNs);

  LiveSink& sink_;
  const Series& series_;
  KeptMetric* whole_;
  std::vector<KeptMetric*> parts_;
  double executionId_;
  uint64_t unsampled_ = 0;
  std::array<uint64_t, kStageStates> stateNs_{};  // in this round
};

std::unique_ptr<Feed> LiveSink::open(const Series& series) { return std::make_unique<SeriesFeed>(*this, series); }

LiveSink::SeriesFeed::SeriesFeed(LiveSink& sink, const Series& series)
    : sink_(sink),
      series_(series),
      whole_(&sink.find(series, Part::kWhole, "")),
      executionId_(series.device != nullptr ? -series.device->id : series.thread.tid) {
  if (!series.events.empty()) whole_->events = describeEvents(series.events);
  for (const auto& event : series.events) parts_.push_back(&sink.find(series, Part::kEvent, event.name));
  const bool isStage = series.kind == SeriesKind::kStage;
  for (size_t index = 0; index < (isStage ? kStageStates : series.fieldCount); ++index) {
    parts_.push_back(&sink.find(series, isStage ? Part::kShare : Part::kField, std::to_string(index)));
  }
  for (KeptMetric* part : parts_) part->wholeUid = whole_->uid;
}

void LiveSink::SeriesFeed::addCall(const PlacedRecord& call) const {
  Sample sample{.timestampNs = static_cast<double>(call.startNs),
                .value = static_cast<double>(call.elapsedNs),
                .parent = static_cast<double>(call.record.parent),
                .executionId = executionId_};
  sink_.addSample(*whole_, sample);
  if (parts_.empty()) return;
  const bool isShared = series_.keepsOrigins && call.startNs < whole_->lastEndNs;
  whole_->lastEndNs = std::max(whole_->lastEndNs, call.startNs + call.elapsedNs);
  const uint64_t* values = call.record.values();
  for (size_t event = 0; event < series_.eventCount; ++event) {
    if (counters::count::isMissing(values[event])) continue;
    sample.value = static_cast<double>(counters::count::value(values[event]));
    sink_.addSample(*parts_[event], sample);
    if (isShared || counters::count::isEstimate(values[event])) ++parts_[event]->estimates;
  }
  for (size_t field = 0; field < series_.fieldCount; ++field) {
    sample.value = asNumber(values[series_.fieldsOffset() + field]);
    if (!std::isnan(sample.value)) sink_.addSample(*parts_[series_.eventCount + field], sample);
  }
}

void LiveSink::SeriesFeed::addTimed(const PlacedRecord& call) {
  const double start = asNumber(call.record.values()[0]);
  const double elapsed = asNumber(call.record.values()[1]);
  auto offset = static_cast<double>(call.startNs);
  if (series_.device != nullptr) {
    // A sync point can be late but not early, so the least offset is the truest.
    const auto& recent = sink_.offsets_[series_.device];
    offset = recent.empty() ? std::nan("") : std::ranges::min(recent);
  }
  sink_.addSample(*whole_, {.timestampNs = std::round(start + offset),
                            .value = elapsed,
                            .parent = series_.device != nullptr ? static_cast<double>(call.record.parent) : 0,
                            .executionId = executionId_});
}

void LiveSink::SeriesFeed::add(const PlacedRecord& placed) {
  const producer::Record& record = placed.record;
  const auto startNs = static_cast<double>(placed.startNs);
  if (series_.kind == SeriesKind::kSync || series_.kind == SeriesKind::kAsync) {
    addCall(placed);
  } else if (series_.kind == SeriesKind::kStage) {
    stateNs_.at(record.key == producer::kBetweenWaits ? 0 : record.key) += placed.elapsedNs;
  } else if (series_.kind == SeriesKind::kTimed) {
    addTimed(placed);
  } else if (series_.scope->declaration.role == Role::kGauge) {
    sink_.addSample(*whole_, {.timestampNs = startNs,
                              .value = asNumber(record.key),
                              .parent = static_cast<double>(record.parent),
                              .executionId = executionId_});
  } else if (series_.scope->declaration.role == Role::kDevice) {
    auto& recent = sink_.offsets_[series_.scope];
    recent.push_back(startNs - asNumber(record.key));
    if (recent.size() > kRecentSyncs) recent.pop_front();
  }
}

void LiveSink::SeriesFeed::endRound(const Round& round, bool /*isFeedsLast*/) {
  const uint64_t unsampled = series_.dropped.get() + series_.thinned.get();
  whole_->unsampled += unsampled - std::exchange(unsampled_, unsampled);
  if (series_.kind == SeriesKind::kStage) addShares(round.nowNs);
}

// A round's intervals become one sample of each share.
void LiveSink::SeriesFeed::addShares(uint64_t nowNs) {
  const auto activeNs = static_cast<double>(std::reduce(stateNs_.begin(), stateNs_.end()));
  if (activeNs == 0) return;
  Sample sample{.timestampNs = static_cast<double>(nowNs), .value = activeNs, .parent = 0, .executionId = executionId_};
  sink_.addSample(*whole_, sample);
  for (size_t state = 0; state < kStageStates; ++state) {
    sample.value = static_cast<double>(stateNs_.at(state)) / activeNs;
    sink_.addSample(*parts_[state], sample);
    parts_[state]->timeNs += stateNs_.at(state);
  }
  stateNs_ = {};
}

}  // namespace framescope::sinks
