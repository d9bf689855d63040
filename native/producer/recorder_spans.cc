// The part of Recorder for spans, which may overlap, and for the event loop that they depend on.
#include <bit>
#include <utility>

#include "producer/recorder.h"

namespace framescope::producer {

namespace {

constexpr uint64_t kStallNs = 50'000'000;

}  // namespace

void Recorder::startSpan(uint16_t scope, uint32_t slot, Key key) {
  if (spans_.size() <= slot) spans_.resize(slot + 1U);
  Span& open = spans_[slot];
  if (open.call == nullptr) open.call = channel_->openTable().take(1, {}).data();
  if (open.meter != nullptr) std::exchange(open.meter, nullptr)->series->givenUp.add();
  markEnded(*open.call);
  if (sampledSpan_ == slot) sampledSpan_.reset();
  Track& track = *tracks_[scope];
  if (track.sync.series == nullptr) return;
  // Process-wide counters cost every thread a little, so only a scope's first span opens them.
  if (track.async.series == nullptr) track.async = openMeter(*track.scope, SeriesKind::kAsync);
  const Meter& meter = track.async;
  open.meter = &meter;
  *open.call = newCall(*meter.series, track.nextCall++, key);
  open.state.assign(meter.stateWords, kUnsetField);
  meter.series->begun.add();
  open.call->detail = admit(meter);
  if (meter.coverage && !sampledSpan_) {
    sampledSpan_ = slot;
    meter.coverage->beforeCall();
  }
  if (open.isSplit()) meter.spanSplitter->start(open.parts, account_.recent(os::monotonicNs()));
  if (meter.counters && open.call->detail == Detail::kAll)
    meter.counters->readBefore(open.state.data() + meter.series->fieldCount);
  markOpen(*open.call, clock_.now());
  if (open.isSplit()) open.parts.start.atNs = os::monotonicNs();
}

void Recorder::suspendSpan(uint32_t slot) {
  Span* open = openSpan(slot);
  if (open != nullptr && open->isSplit())
    open->meter->spanSplitter->suspend(open->parts, account_.recent(os::monotonicNs()));
}

const Recorder::Meter& Recorder::closeSpan(uint32_t slot) {
  Span& open = spans_[slot];
  const Meter& meter = *std::exchange(open.meter, nullptr);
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
  if (meter.spanSplitter) meter.spanSplitter->dropProbe(spans_[slot].parts);
  forget(*tracks_[meter.series->scope->id], *meter.series, *spans_[slot].call);
  markEnded(*spans_[slot].call);
}

void Recorder::endSpan(uint32_t slot) {
  const uint64_t endTicks = clock_.now();
  if (openSpan(slot) == nullptr) return;  // it began before this capture
  Span& open = spans_[slot];
  const uint64_t endNs = open.isSplit() ? os::monotonicNs() : 0;
  const Meter& meter = closeSpan(slot);
  if (open.parts.probe) intake_->poolSize().store(runtime_.loop->poolSize(), std::memory_order_relaxed);
  const Causes causes = endNs != 0 ? meter.spanSplitter->end(open.parts, account_.recent(endNs)) : Causes();
  emit(meter, *open.call, open.state.data(), endTicks, endNs != 0 ? &causes : nullptr);
  markEnded(*open.call);
}

void Recorder::setOnSpan(uint32_t slot, size_t field, double value) {
  Span* open = openSpan(slot);
  if (open != nullptr && field < open->meter->series->fieldCount) open->state[field] = std::bit_cast<uint64_t>(value);
}

void Recorder::setSpanKey(uint32_t slot, Key key) {
  if (const Span* open = openSpan(slot)) {
    open->call->keyType = key.type;
    open->call->key = key.bits;
  }
}

void Recorder::failSpan(uint32_t slot) {
  if (const Span* open = openSpan(slot)) open->call->hasFailed = true;
}

void Recorder::endStretch(uint16_t stalls, bool isLast) {
  if (!turns_) return;
  channel_->loopTurns().add();
  const ThreadAccount::Moment now = account_.recent(os::monotonicNs());
  // Only now is it sure that the stretch before this one was not the last of any span that is still open.
  const LoopTurns::Stretch* previous = turns_->previous();
  if (!isLast && previous != nullptr && previous->lengthNs() >= SpanSplitter::kLongStretchNs) {
    for (Span& open : spans_) {
      if (open.isSplit()) open.parts.noteLong(*previous);
    }
  }
  // Another capture may go on, so a last stretch that is short is left as it is.
  if (isLast && turns_->current(now).lengthNs() < kStallNs) return;
  const LoopTurns::Stretch& ended = turns_->turn(now);
  if (ended.lengthNs() >= kStallNs && stalls != 0) putStall(stalls, ended);
}

[[gnu::noinline]] void Recorder::putStall(uint16_t stalls, const LoopTurns::Stretch& stretch) {
  const uint64_t facts = ThreadAccount::split(stretch.start, stretch.end).largest() |
                         (runtime_.loop->hasMoreToServe() ? kKeptWaiting : 0) | (stretch.isFirst ? kAtStartup : 0);
  const auto agoNs = static_cast<double>(os::monotonicNs() - stretch.start.atNs);
  addTimed(stalls, nullptr, {.type = Key::Type::kSigned, .bits = facts}, -agoNs,
           static_cast<double>(stretch.lengthNs()));
}

}  // namespace framescope::producer
