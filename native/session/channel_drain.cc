#include "session/channel_drain.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "stacks/sleep_probe.h"

namespace framescope::session {

namespace {

// A call whose counters a limit on overhead left unread has none, and all its time is unknown.
producer::Causes causesOf(const producer::Series& series, const producer::Record& record) {
  if ((record.extras & producer::kWithCauses) != 0)
    return *reinterpret_cast<const producer::Causes*>(record.values() + (series.recordWords - producer::kRecordWords));
  return producer::Causes::only(producer::kUnknown);
}

}  // namespace

void ChannelDrain::freeze() {
  wasParked_ = channel_->poll().isParked();
  closedAt_ = channel_->closedAt();
  frozenAt_ = channel_->ring().written();
}

void ChannelDrain::drain(const Timeline& timeline, const sinks::Round& round, const sinks::Sinks& sinks) {
  for (producer::Series* series : channel_->seriesFrom(outlets_.size()))
    outlets_.push_back({.series = series, .feeds = sinks.open(*series)});

  producer::Causes causes;
  const auto place = [&](const producer::Series& series, const producer::Record& record) {
    const uint64_t startNs = timeline.toNs(record.start);
    const uint64_t endNs = std::max(timeline.toNs(record.end), startNs);
    sinks::PlacedRecord placed{.record = record, .startNs = startNs, .elapsedNs = endNs - startNs};
    if ((record.extras & producer::kWithCauses) != 0 ||
        (record.detail == producer::Detail::kTime && series.sight.splitsCalls)) {
      causes = causesOf(series, record);
      causes.fitTo(placed.elapsedNs);
      placed.causes = &causes;
    }
    return placed;
  };
  channel_->ring().read(frozenAt_, [&](const uint64_t* words) {
    const auto& record = *reinterpret_cast<const producer::Record*>(words);
    Outlet& outlet = outlets_[record.series];
    sinks::PlacedRecord placed = place(*outlet.series, record);
    const size_t trailerOffset = outlet.series->trailerOffset(record);
    if ((record.extras & producer::kWithTrailer) != 0)
      placed.trailer = reinterpret_cast<const producer::Trailer*>(words + trailerOffset);
    if ((record.extras & producer::kIsExcerpt) != 0) {
      outlet.feeds.addExcerpt(placed);
    } else {
      outlet.feeds.add(placed);
      ++outlet.drained;
    }
    return trailerOffset + (placed.trailer != nullptr ? placed.trailer->words : 0);
  });
  bool hasInterval = false;
  for (const Outlet& outlet : outlets_) {
    if (const auto open = outlet.series->interval.take(std::min(timeline.latestTicks(), closedAt_))) {
      hasInterval = true;
      producer::Record record{};
      record.call = outlet.drained;
      record.start = open->start;
      record.end = open->end;
      record.setBody(producer::Interval{open->state});
      outlet.feeds.add(place(*outlet.series, record));
    }
    outlet.feeds.endRound(round, round.isLast() || isSpent());
  }
  channel_->ring().prefault();
  if (const uint64_t turns = channel_->loopTurns().get(); turns != std::exchange(loopTurns_, turns)) {
    turnedAfterNs_ = drainedAtNs_;
    turnedAtNs_ = round.nowNs;
  }
  drainedAtNs_ = round.nowNs;
  noteRest(timeline, round, hasInterval);
}

void ChannelDrain::noteRest(const Timeline& timeline, const sinks::Round& round, bool hasInterval) {
  // Over a second, so that a thorough round has written all the channel's tallies before it is parked.
  constexpr uint64_t kRestNs = 1'200'000'000;
  wasQuiet_ = round.occasion == sinks::Round::Occasion::kPeriod && !hasInterval && !isSpent() &&
              round.nowNs - turnedAtNs_ >= kRestNs && channel_->poll().isWaiting() &&
              channel_->thread().tid != getpid() && openCalls(timeline, 0).empty();
  if (!wasQuiet_ || channel_->poll().isParked()) return;
  // V8 does not announce the code that follows Atomics.waitAsync, so the kernel must agree that the thread is idle.
  const auto sleep = stacks::SleepProbe(channel_->thread().tid).look();
  if (sleep && sleep->polledFd == channel_->poll().fd()) channel_->poll().park();
}

bool ChannelDrain::isAtRest() const {
  return wasQuiet_ && wasParked_ && channel_->poll().isParked() && channel_->loopTurns().get() == loopTurns_;
}

uint64_t ChannelDrain::mainLoopStuckNs() const {
  // Our own timer turns an idle loop four times a second.
  constexpr uint64_t kStuckNs = 500'000'000;
  const uint64_t stillNs = drainedAtNs_ - turnedAtNs_;
  return stillNs >= kStuckNs && loopTurns_ > 0 && channel_->thread().tid == getpid() ? stillNs : 0;
}

std::vector<UnendedCall> ChannelDrain::openCalls(const Timeline& timeline, uint64_t leastNs) const {
  std::vector<UnendedCall> calls;
  for (const producer::Record& call : channel_->openTable().olderThan(timeline.ticksAgo(leastNs))) {
    if (call.series >= outlets_.size()) continue;
    const producer::Series* series = outlets_[call.series].series;
    const uint64_t startNs = timeline.toNs(call.start);
    calls.push_back({.series = series,
                     .index = call.call,
                     .startNs = startNs,
                     .key = call.id(),
                     .labels = "",
                     .holdsThread = series->kind == producer::RecordKind::kCall && turnedAfterNs_ <= startNs});
  }
  std::map<std::pair<uint16_t, uint64_t>, UnendedCall*> byPlace;
  for (UnendedCall& call : calls) {
    if (call.series->scope->declaration.hasLabels) byPlace[{call.series->index, call.index}] = &call;
  }
  if (byPlace.empty()) return calls;
  for (const producer::LabelSheet& sheet : channel_->labelTable().inUse()) {
    if (const auto found = byPlace.find({sheet.series, sheet.call}); found != byPlace.end())
      sheet.joinInto(found->second->labels);
  }
  return calls;
}

uint64_t ChannelDrain::dropped() const {
  uint64_t total = 0;
  for (const Outlet& outlet : outlets_) total += outlet.series->dropped.get();
  return total;
}

}  // namespace framescope::session
