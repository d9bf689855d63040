// The part of Recorder that needs no open call: marks, gauges, stages, pauses and work timed elsewhere.
#include <bit>

#include "producer/recorder.h"

namespace framescope::producer {

Series& Recorder::sideSeries(uint16_t scope, SeriesKind kind, const Scope* device) {
  Track& track = *tracks_[scope];
  Series*& series = track.sideSeries[{kind, device}];
  if (series == nullptr) series = &intake_->openSeries(*channel_, *track.scope, kind, nullptr, {}, device);
  return *series;
}

void Recorder::mark(uint16_t scope, Key key) {
  const uint64_t now = clock_.now();
  channel_->put(sideSeries(scope, SeriesKind::kMark, nullptr),
                {.parent = current_, .key = key, .start = now, .end = now});
}

void Recorder::changeState(uint16_t stage, uint64_t from, uint64_t to) {
  Series& series = sideSeries(stage, SeriesKind::kStage, nullptr);
  // Only the caller knows the state that the capture began in.
  const OpenInterval::Taken rest = series.interval.enter(std::min(to, kInactive), clock_.now());
  if (from >= kInactive) return;
  channel_->put(series, {.key = {.type = Key::Type::kSigned, .bits = from}, .start = rest.start, .end = rest.end});
}

void Recorder::endPause(uint16_t pauses) {
  const auto pauseNs = static_cast<double>(account_.endPause());
  if (pauseNs > 0 && pauses != 0) addTimed(pauses, nullptr, {}, -pauseNs, pauseNs);
}

void Recorder::addTimed(uint16_t scope, const Scope* device, Key key, double startNs, double elapsedNs) {
  const uint64_t now = clock_.now();
  channel_->put(sideSeries(scope, SeriesKind::kTimed, device),
                {.parent = current_, .key = key, .start = now, .end = now, .fields = {startNs, elapsedNs}});
}

}  // namespace framescope::producer
