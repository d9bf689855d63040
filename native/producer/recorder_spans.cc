// The part of Recorder for spans, which may overlap.
#include <bit>
#include <utility>

#include "producer/recorder.h"

namespace framescope::producer {

Recorder::Span& Recorder::clearSlot(uint32_t slot) {
  if (spans_.size() <= slot) spans_.resize(slot + 1U);
  Span& open = spans_[slot];
  if (open.call == nullptr) open.call = channel_->openTable().take(1, {}).data();
  if (open.meter != nullptr) std::exchange(open.meter, nullptr)->series->givenUp.add();
  markEnded(*open.call);
  takeLabels(std::exchange(open.sheet, nullptr));
  linker_.drop(slot);
  if (sampledSpan_ == slot) sampledSpan_.reset();
  return open;
}

void Recorder::startSpan(uint16_t scope, uint32_t slot, Key key, const Lineage* lineage) {
  Span& open = clearSlot(slot);
  Track& track = *tracks_[scope];
  if (track.sync.series == nullptr) return;
  // Process-wide counters cost every thread a little, so only a scope's first span opens them.
  if (track.async.series == nullptr) track.async = openMeter(*track.scope, RecordKind::kSpan);
  const Meter& meter = track.async;
  open.meter = &meter;
  *open.call = newCall(*meter.series, track.nextCall++, key);
  open.state.assign(meter.stateWords, kUnsetField);
  open.chain = lineage != nullptr ? lineage->chain : 0;
  meter.series->begun.add();
  open.call->detail = admit(meter);
  if (meter.coverage && !sampledSpan_) {
    sampledSpan_ = slot;
    meter.coverage->beforeCall();
  }
  const bool isLinked = lineage != nullptr && open.call->detail == Detail::kAll;
  ThreadAccount::Moment now = isLinked ? account_.recent(os::monotonicNs()) : ThreadAccount::Moment();
  if (meter.counters && open.call->detail == Detail::kAll)
    meter.counters->readBefore(open.state.data() + meter.series->fieldCount);
  markOpen(*open.call, clock_.now());
  if (track.scope->declaration.isFrames) track.tempo.noteCall(open.call->start);
  if (!isLinked) return;
  now.atNs = os::monotonicNs();
  linker_.open(slot, lineage->parent, {.index = open.call->call, .tid = tid_, .scope = scope},
               track.scope->declaration.library, now);
}

void Recorder::startTask(uint32_t slot) {
  clearSlot(slot);
  linker_.open(slot, std::nullopt, {}, nullptr, account_.recent(os::monotonicNs()));
}

const Recorder::Meter& Recorder::closeSpan(uint32_t slot) {
  Span& open = spans_[slot];
  const Meter& meter = *open.meter;
  if (meter.counters && open.call->detail == Detail::kAll)
    meter.counters->readAfter(open.state.data() + meter.series->fieldCount, lastReading_.data());
  if (sampledSpan_ == slot) {
    sampledSpan_.reset();
    meter.coverage->afterCall(*meter.series);
  }
  return meter;
}

void Recorder::discardSpan(uint32_t slot) {
  if (openSpan(slot) == nullptr) return;
  const Meter& meter = closeSpan(slot);
  forget(*tracks_[meter.series->scope->id], *meter.series, *spans_[slot].call);
  spans_[slot].meter = nullptr;
  clearSlot(slot);
}

void Recorder::endSpan(uint32_t slot) {
  const uint64_t endTicks = clock_.now();
  if (openSpan(slot) == nullptr) return;  // it began before this capture
  Span& open = spans_[slot];
  const uint64_t endNs = linker_.callIn(slot).scope != 0 ? os::monotonicNs() : 0;
  const Meter& meter = closeSpan(slot);
  Appendix appendix{.labels = takeLabels(std::exchange(open.sheet, nullptr)), .chain = open.chain};
  const Trail* trail = linker_.close(slot, appendix.labels, endNs);
  // A range has no causes. Its links are of use only to the frame that it lies in.
  if (meter.series->sight.splitsCalls) appendix.trail = trail;
  Causes causes = appendix.trail != nullptr ? trail->coarse() : Causes();
  if (!runtime_.tellsOfJobs) causes[kUnknown] += std::exchange(causes[kAwaited], 0);
  if (!turns_) causes[kUnknown] += std::exchange(causes[kEventLoop], 0);
  emit(meter, *open.call, open.state.data(), endTicks, appendix.trail != nullptr ? &causes : nullptr, &appendix);
  open.meter = nullptr;
  markEnded(*open.call);
}

void Recorder::setOnSpan(uint32_t slot, size_t field, double value) {
  Span* open = openSpan(slot);
  if (open != nullptr && field < open->meter->series->fieldCount) open->state[field] = std::bit_cast<uint64_t>(value);
}

void Recorder::labelSpan(uint32_t slot, size_t label, std::string_view text) {
  Span* open = openSpan(slot);
  if (open == nullptr) return;
  if (open->sheet == nullptr) open->sheet = &channel_->labelTable().take(open->call->series, open->call->call);
  open->sheet->set(label, text);
}

void Recorder::setSpanKey(uint32_t slot, Key key) {
  if (const Span* open = openSpan(slot)) open->call->setId(key);
}

void Recorder::failSpan(uint32_t slot) {
  if (const Span* open = openSpan(slot)) open->call->hasFailed = true;
}

}  // namespace framescope::producer
