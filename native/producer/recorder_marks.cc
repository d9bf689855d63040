// The part of Recorder that needs no open call: marks, gauges, stages, work timed elsewhere, pauses and stalls.
#include <algorithm>
#include <utility>

#include "producer/recorder.h"

namespace framescope::producer {

Series& Recorder::sideSeries(uint16_t scope, RecordKind kind, const Scope* device) {
  Track& track = *tracks_[scope];
  Series*& series = track.sideSeries[{kind, device}];
  if (series == nullptr) series = &intake_->openSeries(*channel_, *track.scope, kind, nullptr, {}, device);
  return *series;
}

Record Recorder::instant() const {
  Record record{};
  record.parent = current_;
  record.start = record.end = clock_.now();
  return record;
}

void Recorder::mark(uint16_t scope, Key key) {
  Record record = instant();
  record.setId(key);
  channel_->put(sideSeries(scope, RecordKind::kMark, nullptr), record);
}

void Recorder::sample(uint16_t gauge, Level level) {
  Record record = instant();
  record.setBody(level);
  channel_->put(sideSeries(gauge, RecordKind::kLevel, nullptr), record);
}

void Recorder::sync(uint16_t device, SyncPoint point) {
  Record record = instant();
  record.setBody(point);
  channel_->put(sideSeries(device, RecordKind::kSyncPoint, nullptr), record);
}

void Recorder::changeState(uint16_t stage, uint64_t from, uint64_t to) {
  Series& series = sideSeries(stage, RecordKind::kInterval, nullptr);
  // Only the caller knows the state that the capture began in.
  const OpenInterval::Taken rest = series.interval.enter(std::min(to, kInactive), clock_.now());
  if (from >= kInactive) return;
  Record record{};
  record.start = rest.start;
  record.end = rest.end;
  record.setBody(Interval{from});
  channel_->put(series, record);
}

void Recorder::addTimed(uint16_t scope, const Scope* device, Key key, TimedWork work) {
  Record record = instant();
  record.setId(key);
  channel_->put(sideSeries(scope, RecordKind::kTimed, device), record, &work);
}

void Recorder::endPause(uint16_t pauses) {
  const auto pauseNs = static_cast<double>(account_.endPause());
  if (pauseNs == 0 || pauses == 0) return;
  const Record record = instant();
  const Pause pause{.startNs = -pauseNs, .elapsedNs = pauseNs};
  channel_->put(sideSeries(pauses, RecordKind::kPause, nullptr), record, &pause);
}

void Recorder::endStretch(uint16_t stalls, bool isLast) {
  if (!turns_) return;
  channel_->loopTurns().add();
  const ThreadAccount::Moment now = account_.recent(os::monotonicNs());
  // Another capture may go on, so a last stretch that is short is left as it is.
  if (isLast && turns_->current(now).lengthNs() < kStallNs) return;
  const LoopTurns::Stretch& ended = turns_->turn(now);
  const uint64_t ranNs = linker_.ranNs(now.atNs);
  const uint64_t inSpansNs = counters::growth(std::exchange(spansRanNs_, ranNs), ranNs);
  if (stalls != 0 && (ended.lengthNs() >= kStallNs || isHold(ended.lengthNs(), now.atNs)))
    putStall(stalls, ended, inSpansNs);
}

bool Recorder::isHold(uint64_t lengthNs, uint64_t nowNs) {
  if (lengthNs < HoldRation::kLeastHoldNs) return false;
  const uint64_t nowTicks = clock_.now();
  tickRate_.measure(nowTicks, nowNs);
  if (tickRate_.nsPerTick() == 0) return false;
  const auto ticks = static_cast<uint64_t>(static_cast<double>(lengthNs) / tickRate_.nsPerTick());
  const auto isUpset = [&](const auto& track) { return track && track->tempo.isUpsetBy(ticks, nowTicks); };
  return std::ranges::any_of(tracks_, isUpset) && holds_.take(nowNs);
}

[[gnu::noinline]] void Recorder::putStall(uint16_t stalls, const LoopTurns::Stretch& stretch, uint64_t inSpansNs) {
  const Record record = instant();
  const Stall stall{.startNs = -static_cast<double>(os::monotonicNs() - stretch.start.atNs),
                    .elapsedNs = static_cast<double>(stretch.lengthNs()),
                    .cause = static_cast<double>(ThreadAccount::split(stretch.start, stretch.end).largest()),
                    .keptWaiting = runtime_.loop->hasMoreToServe() ? 1.0 : 0.0,
                    .isFirst = stretch.isFirst ? 1.0 : 0.0,
                    .inSpansNs = static_cast<double>(std::min(inSpansNs, stretch.lengthNs()))};
  channel_->put(sideSeries(stalls, RecordKind::kStall, nullptr), record, &stall);
}

}  // namespace framescope::producer
