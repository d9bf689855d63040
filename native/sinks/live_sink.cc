#include "sinks/live_sink.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "counters/count.h"

namespace framescope::capture {

namespace {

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

KeptMetric& Live::find(const Series& series, Part part, const std::string& partName) {
  KeptMetric*& metric = byName_[{series.scope, series.device, part, partName}];
  if (metric != nullptr) return *metric;
  metric = &metrics_.emplace_back();
  // A scope's own metric has the scope's id, so that records name their parent by its uid.
  const bool isScopes = part == Part::kWhole && series.device == nullptr;
  metric->uid = isScopes ? series.scope->id : static_cast<uint32_t>(kMaxScopes + metrics_.size());
  metric->scope = series.scope;
  metric->device = series.device;
  metric->part = part;
  metric->partName = partName;
  return *metric;
}

Live::Feed Live::open(const Series& series, pid_t tid) {
  Feed feed;
  feed.executionId = series.device != nullptr ? -series.device->id : tid;
  feed.whole = &find(series, Part::kWhole, "");
  if (!series.eventNames.empty()) feed.whole->events = series.events;
  for (const std::string& name : series.eventNames) feed.parts.push_back(&find(series, Part::kEvent, name));
  const bool isStage = series.kind == SeriesKind::kStage;
  for (size_t index = 0; index < (isStage ? kStageStates : series.fieldCount); ++index) {
    feed.parts.push_back(&find(series, isStage ? Part::kShare : Part::kField, std::to_string(index)));
  }
  for (KeptMetric* part : feed.parts) part->wholeUid = feed.whole->uid;
  return feed;
}

void Live::addSample(KeptMetric& metric, const Sample& sample) const {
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

void Live::addCall(const Feed& feed, const Series& series, const Call& call) const {
  Sample sample{.timestampNs = static_cast<double>(call.startNs),
                .value = static_cast<double>(call.elapsedNs),
                .parent = static_cast<double>(call.record.parent),
                .executionId = feed.executionId};
  addSample(*feed.whole, sample);
  if (feed.parts.empty()) return;
  const bool isShared = series.keepsOrigins && call.startNs < feed.whole->lastEndNs;
  feed.whole->lastEndNs = std::max(feed.whole->lastEndNs, call.startNs + call.elapsedNs);
  const uint64_t* values = call.record.values();
  for (size_t event = 0; event < series.eventCount; ++event) {
    if (perf::count::isMissing(values[event])) continue;
    sample.value = static_cast<double>(perf::count::value(values[event]));
    addSample(*feed.parts[event], sample);
    if (isShared || perf::count::isEstimate(values[event])) ++feed.parts[event]->estimates;
  }
  for (size_t field = 0; field < series.fieldCount; ++field) {
    sample.value = asNumber(values[series.fieldsOffset() + field]);
    if (!std::isnan(sample.value)) addSample(*feed.parts[series.eventCount + field], sample);
  }
}

void Live::addTimed(const Feed& feed, const Series& series, const Call& call) {
  const double start = asNumber(call.record.values()[0]);
  const double elapsed = asNumber(call.record.values()[1]);
  auto offset = static_cast<double>(call.startNs);
  if (series.device != nullptr) {
    // A sync point can be late but not early, so the least offset is the truest.
    const auto& recent = offsets_[series.device];
    offset = recent.empty() ? std::nan("") : std::ranges::min(recent);
  }
  addSample(*feed.whole, {.timestampNs = std::round(start + offset),
                          .value = elapsed,
                          .parent = series.device != nullptr ? static_cast<double>(call.record.parent) : 0,
                          .executionId = feed.executionId});
}

void Live::add(Feed& feed, const Series& series, const Call& call) {
  const Record& record = call.record;
  const auto startNs = static_cast<double>(call.startNs);
  if (series.kind == SeriesKind::kSync || series.kind == SeriesKind::kAsync) {
    addCall(feed, series, call);
  } else if (series.kind == SeriesKind::kStage) {
    feed.stateNs.at(record.key == kBetweenWaits ? 0 : record.key) += call.elapsedNs;
  } else if (series.kind == SeriesKind::kTimed) {
    addTimed(feed, series, call);
  } else if (series.scope->declaration.role == Role::kGauge) {
    addSample(*feed.whole, {.timestampNs = startNs,
                            .value = asNumber(record.key),
                            .parent = static_cast<double>(record.parent),
                            .executionId = feed.executionId});
  } else if (series.scope->declaration.role == Role::kDevice) {
    auto& recent = offsets_[series.scope];
    recent.push_back(startNs - asNumber(record.key));
    if (recent.size() > kRecentSyncs) recent.pop_front();
  }
}

void Live::settle(Feed& feed, const Series& series, uint64_t nowNs) {
  if (series.kind != SeriesKind::kStage) return;
  const auto activeNs = static_cast<double>(std::reduce(feed.stateNs.begin(), feed.stateNs.end()));
  if (activeNs == 0) return;
  Sample sample{
      .timestampNs = static_cast<double>(nowNs), .value = activeNs, .parent = 0, .executionId = feed.executionId};
  addSample(*feed.whole, sample);
  for (size_t state = 0; state < kStageStates; ++state) {
    sample.value = static_cast<double>(feed.stateNs.at(state)) / activeNs;
    addSample(*feed.parts[state], sample);
    feed.parts[state]->timeNs += feed.stateNs.at(state);
  }
  feed.stateNs = {};
}

}  // namespace framescope::capture
