// The part of Recorder that needs no open call: marks, gauges, stages and work timed elsewhere.
#include <bit>

#include "capture/recorder.h"

namespace framescope::capture {

Series& Recorder::sideSeries(uint16_t scope, SeriesKind kind, const Scope* device) {
  Track& track = *tracks_[scope];
  Series*& series = track.sideSeries[{kind, device}];
  if (series == nullptr) series = &capture_->openSeries(*channel_, *track.scope, kind, nullptr, device);
  return *series;
}

void Recorder::mark(uint16_t scope, Key key) {
  const uint64_t now = clock_.now();
  channel_->put(sideSeries(scope, SeriesKind::kMark, nullptr),
                {.parent = current_, .key = key, .start = now, .end = now});
}

void Recorder::leaveState(uint16_t stage, size_t state) {
  const uint64_t now = clock_.now();
  // The first interval began before the capture, and tick 0 stands for the capture's start.
  const uint64_t since = std::exchange(tracks_[stage]->stateSince, now);
  if (state >= kStageStates) return;
  channel_->put(sideSeries(stage, SeriesKind::kStage, nullptr),
                {.key = {.type = Key::Type::kSigned, .bits = state}, .start = since, .end = now});
}

void Recorder::addTimed(uint16_t scope, const Scope* device, Key key, double startNs, double elapsedNs) {
  const uint64_t now = clock_.now();
  channel_->put(sideSeries(scope, SeriesKind::kTimed, device),
                {.parent = current_, .key = key, .start = now, .end = now, .fields = {startNs, elapsedNs}});
}

}  // namespace framescope::capture
