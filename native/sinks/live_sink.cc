#include "sinks/live_sink.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "counters/count.h"
#include "producer/loop_turns.h"
#include "sinks/json.h"
#include "sinks/nesting.h"

namespace framescope::sinks {

namespace {

using producer::kStageStates;
using producer::RecordKind;
using producer::Series;
using Part = LiveMetric::Part;

constexpr size_t kRecentSyncs = 8;

template <typename Item>
std::vector<Item> itemsBetween(const KeptMetric& metric, const std::vector<Item>& kept, uint64_t from, uint64_t end) {
  const uint64_t oldest = metric.samples - kept.size();
  std::vector<Item> found;
  found.reserve(std::min<uint64_t>(end - from, kept.size()));
  for (uint64_t number = std::max(from, oldest); number < std::min(end, metric.samples); ++number) {
    const size_t slot = metric.history.nextSlot + (number - oldest);
    found.push_back(kept[slot < kept.size() ? slot : slot - kept.size()]);
  }
  return found;
}

}  // namespace

Figures KeptMetric::figures() {
  if (std::exchange(rankedSamples, finite) != finite) {
    std::ranges::transform(std::array{0.5, 0.95, 0.99}, percentiles.begin(), [this](double share) {
      return std::min(std::max(histogram.percentile(share), minimum), maximum);
    });
  }
  return {.version = static_cast<double>(version),
          .samples = static_cast<double>(samples),
          .finite = static_cast<double>(finite),
          .unsampled = static_cast<double>(unsampled),
          .estimates = static_cast<double>(estimates),
          .timeNs = static_cast<double>(timeNs),
          .total = total,
          .correction = correction,
          .minimum = minimum,
          .maximum = maximum,
          .p50 = percentiles[0],
          .p95 = percentiles[1],
          .p99 = percentiles[2]};
}

std::vector<Sample> KeptMetric::samplesBetween(uint64_t from, uint64_t end) const {
  return itemsBetween(*this, history.samples, from, end);
}

std::vector<std::string> KeptMetric::labelsBetween(uint64_t from, uint64_t end) const {
  return itemsBetween(*this, history.labels, from, end);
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

void LiveSink::addSample(KeptMetric& metric, const Sample& sample, std::string_view labels) const {
  ++metric.samples;
  if (std::isfinite(sample.value)) {
    ++metric.finite;
    metric.histogram.add(sample.value);
    metric.total += sample.value;
    metric.minimum = std::min(metric.minimum, sample.value);
    metric.maximum = std::max(metric.maximum, sample.value);
  }
  auto& [samples, nextSlot, keptLabels] = metric.history;
  const bool hasLabels = metric.part == Part::kWhole && metric.scope->declaration.hasLabels;
  if (samples.size() < history_) {
    samples.push_back(sample);
    if (hasLabels) keptLabels.emplace_back(labels);
  } else if (history_ > 0) {
    samples[nextSlot] = sample;
    if (hasLabels) keptLabels[nextSlot] = labels;
    if (++nextSlot == history_) nextSlot = 0;
  }
}

class LiveSink::SeriesFeed : public Feed {
 public:
  SeriesFeed(LiveSink& sink, const Series& series);

  void add(const PlacedRecord& placed) override;
  void endRound(const Round& round, bool isFeedsLast) override;

 private:
  // One metric's calls since its total was last filled in.
  struct Recent {
    double sum = 0;
    uint64_t measured = 0;
    uint64_t lacking = 0;
    double mean = std::nan("");  // from the last time
  };

  KeptMetric& metricAt(size_t index) { return index == 0 ? *whole_ : *parts_[index - 1]; }
  [[nodiscard]] Sample sampleOf(const producer::Record& call, double timestampNs, double value) const;
  void addCall(const PlacedRecord& call);
  void addCauses(const PlacedRecord& call, Sample sample);
  void fillIn(uint64_t unsampled);
  void addTimed(const PlacedRecord& call, double start, double elapsed);
  void addShares(uint64_t nowNs);

  LiveSink& sink_;
  const Series& series_;
  KeptMetric* whole_;
  std::vector<KeptMetric*> parts_;
  std::array<KeptMetric*, producer::kCauses> causes_{};  // each from its first time on
  int32_t executionId_;
  uint64_t unsampled_ = 0;
  // `nesting_` and `added_` have the time first, then the events. `recent_` also has the fields after those.
  Nesting nesting_;
  std::vector<double> added_;
  std::vector<Recent> recent_;
  std::array<uint64_t, kStageStates> stateNs_{};  // in this round
};

std::unique_ptr<Feed> LiveSink::open(const Series& series) { return std::make_unique<SeriesFeed>(*this, series); }

LiveSink::SeriesFeed::SeriesFeed(LiveSink& sink, const Series& series)
    : sink_(sink),
      series_(series),
      whole_(&sink.find(series, Part::kWhole, "")),
      executionId_(series.device != nullptr ? -series.device->id : series.thread.tid),
      nesting_(1 + series.eventCount),
      added_(1 + series.eventCount),
      recent_(1 + series.eventCount + series.fieldCount) {
  if (!series.events.empty()) whole_->events = describeEvents(series.events);
  if (series.sight.splitsCalls) whole_->sight = describeSight(series.sight);
  ++whole_->version;
  for (const auto& event : series.events) parts_.push_back(&sink.find(series, Part::kEvent, event.name));
  const bool isStage = series.kind == RecordKind::kInterval;
  const size_t fieldCount = series.hasCalls() ? series.fieldCount : 0;
  for (size_t index = 0; index < (isStage ? kStageStates : fieldCount); ++index) {
    parts_.push_back(&sink.find(series, isStage ? Part::kShare : Part::kField, std::to_string(index)));
  }
  for (KeptMetric* part : parts_) part->wholeUid = whole_->uid;
}

Sample LiveSink::SeriesFeed::sampleOf(const producer::Record& call, double timestampNs, double value) const {
  const bool hasKey = call.bodyType != producer::Key::Type::kNone;
  return {.timestampNs = timestampNs,
          .value = value,
          .key = hasKey ? call.body : call.call,
          .executionId = executionId_,
          .parent = call.parent,
          .keyType = hasKey ? call.bodyType : producer::Key::Type::kSigned};
}

void LiveSink::SeriesFeed::addCall(const PlacedRecord& call) {
  Sample sample = sampleOf(call.record, static_cast<double>(call.startNs), 0);
  const auto add = [&](size_t index, double value) {
    sample.value = value;
    sink_.addSample(metricAt(index), sample, call.trailer != nullptr ? call.trailer->labels() : "");
    metricAt(index).correction -= value;
    added_[index] = value;
  };
  add(0, static_cast<double>(call.elapsedNs));
  if (series_.sight.splitsCalls) addCauses(call, sample);
  const bool isShared = series_.keepsOrigins && call.startNs < whole_->lastEndNs;
  whole_->lastEndNs = std::max(whole_->lastEndNs, call.startNs + call.elapsedNs);
  const uint64_t* values = call.record.values();
  for (size_t event = 0; event < series_.eventCount; ++event) {
    const uint64_t packed = values[event];
    added_[1 + event] = 0;
    if (packed == counters::count::kThinned) ++recent_[1 + event].lacking;
    if (counters::count::isMissing(packed)) continue;
    add(1 + event, static_cast<double>(counters::count::value(packed)));
    ++recent_[1 + event].measured;
    if (isShared || counters::count::isEstimate(packed)) ++parts_[event]->estimates;
  }
  ++recent_[0].measured;
  if (series_.kind == RecordKind::kCall) nesting_.deduct(call.record.call, added_);
  for (size_t index = 0; index < added_.size(); ++index) {
    metricAt(index).correction += added_[index];
    recent_[index].sum += added_[index];
  }
  for (size_t field = 0; field < series_.fieldCount; ++field) {
    const size_t index = added_.size() + field;
    sample.value = std::bit_cast<double>(values[series_.fieldsOffset() + field]);
    ++recent_[index].measured;
    if (std::isnan(sample.value)) continue;
    sink_.addSample(metricAt(index), sample);
    recent_[index].sum += sample.value;
  }
}

// A cause has a sample for each call in which it took any time.
void LiveSink::SeriesFeed::addCauses(const PlacedRecord& call, Sample sample) {
  const auto add = [&](size_t cause, uint64_t ns) {
    if (ns == 0) return;
    KeptMetric*& metric = causes_[cause];
    if (metric == nullptr) {
      metric = &sink_.find(series_, Part::kCause, std::to_string(cause));
      metric->wholeUid = whole_->uid;
    }
    sample.value = static_cast<double>(ns);
    sink_.addSample(*metric, sample);
    if (producer::isEstimate(cause)) ++metric->estimates;
  };
  if (call.causes == nullptr) {
    add(producer::kCpu, call.elapsedNs);
    return;
  }
  for (size_t cause = 0; cause < producer::kCauses; ++cause) add(cause, (*call.causes)[cause]);
}

// Estimates the calls that were left out by the mean of those kept in the same round, since the kept share changes.
void LiveSink::SeriesFeed::fillIn(uint64_t unsampled) {
  for (size_t index = 0; index < recent_.size(); ++index) {
    auto& [sum, measured, lacking, mean] = recent_[index];
    if (measured > 0) mean = sum / static_cast<double>(measured);
    sum = 0;
    measured = 0;
    lacking += unsampled;
    if (lacking == 0 || std::isnan(mean)) continue;
    // If calls recurse, nothing tells how many of those left out lay inside others.
    const bool isUnknown = index < added_.size() && series_.nestedUnderLimit.get() > 0;
    metricAt(index).correction += isUnknown ? std::nan("") : mean * static_cast<double>(lacking);
    metricAt(index).estimates += std::exchange(lacking, 0);
  }
}

void LiveSink::SeriesFeed::addTimed(const PlacedRecord& call, double start, double elapsed) {
  auto offset = static_cast<double>(call.startNs);
  if (series_.device != nullptr) {
    // A sync point can be late but not early, so the least offset is the truest.
    const auto& recent = sink_.offsets_[series_.device];
    offset = recent.empty() ? std::nan("") : std::ranges::min(recent);
  }
  const double timestampNs = std::round(start + offset);
  sink_.addSample(*whole_, series_.device != nullptr
                               ? sampleOf(call.record, timestampNs, elapsed)
                               : Sample{.timestampNs = timestampNs, .value = elapsed, .executionId = executionId_});
}

void LiveSink::SeriesFeed::add(const PlacedRecord& placed) {
  const producer::Record& record = placed.record;
  const auto startNs = static_cast<double>(placed.startNs);
  const auto addWork = [&](const auto& work) { addTimed(placed, work.startNs, work.elapsedNs); };
  switch (series_.kind) {
    case RecordKind::kCall:
    case RecordKind::kSpan: addCall(placed); break;
    case RecordKind::kMark: break;
    case RecordKind::kTimed: addWork(record.valuesAs<producer::TimedWork>()); break;
    case RecordKind::kPause: addWork(record.valuesAs<producer::Pause>()); break;
    case RecordKind::kStall:
      if (record.valuesAs<producer::Stall>().elapsedNs >= producer::kStallNs)
        addWork(record.valuesAs<producer::Stall>());
      break;
    case RecordKind::kInterval: {
      const uint64_t state = record.bodyAs<producer::Interval>().state;
      stateNs_.at(state == producer::kBetweenWaits ? 0 : state) += placed.elapsedNs;
      break;
    }
    case RecordKind::kLevel:
      sink_.addSample(*whole_, {.timestampNs = startNs,
                                .value = record.bodyAs<producer::Level>().value,
                                .executionId = executionId_,
                                .parent = record.parent});
      break;
    case RecordKind::kSyncPoint: {
      auto& recent = sink_.offsets_[series_.scope];
      recent.push_back(startNs - record.bodyAs<producer::SyncPoint>().deviceNs);
      if (recent.size() > kRecentSyncs) recent.pop_front();
      break;
    }
  }
}

void LiveSink::SeriesFeed::endRound(const Round& round, bool /*isFeedsLast*/) {
  const uint64_t unsampled = series_.dropped.get() + series_.thinned.get();
  const uint64_t growth = unsampled - std::exchange(unsampled_, unsampled);
  whole_->unsampled += growth;
  if (series_.hasCalls()) fillIn(growth);
  if (series_.kind == RecordKind::kInterval) addShares(round.nowNs);
}

// A round's intervals become one sample of each share.
void LiveSink::SeriesFeed::addShares(uint64_t nowNs) {
  const auto activeNs = static_cast<double>(std::reduce(stateNs_.begin(), stateNs_.end()));
  if (activeNs == 0) return;
  Sample sample{.timestampNs = static_cast<double>(nowNs), .value = activeNs, .executionId = executionId_};
  sink_.addSample(*whole_, sample);
  for (size_t state = 0; state < kStageStates; ++state) {
    sample.value = static_cast<double>(stateNs_.at(state)) / activeNs;
    sink_.addSample(*parts_[state], sample);
    parts_[state]->timeNs += stateNs_.at(state);
  }
  stateNs_ = {};
}

}  // namespace framescope::sinks
