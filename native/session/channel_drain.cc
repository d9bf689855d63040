#include "session/channel_drain.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace framescope::session {

namespace {

// A call whose counters a limit on overhead left unread has none, and all its time is unknown.
producer::Causes causesOf(const producer::Series& series, const producer::Record& record) {
  if (record.hasCauses)
    return *reinterpret_cast<const producer::Causes*>(record.values() + (series.recordWords - producer::kRecordWords));
  producer::Causes causes;
  causes[producer::kUnknown] = 1;
  return causes;
}

}  // namespace

void ChannelDrain::freeze() {
  closedAt_ = channel_->closedAt();
  frozenAt_ = channel_->ring().written();
}

void ChannelDrain::drain(const Timeline& timeline, const sinks::Round& round, const sinks::Sinks& sinks) {
  for (producer::Series* series : channel_->seriesFrom(outlets_.size()))
    outlets_.push_back({.series = series, .feeds = sinks.open(*series)});

  producer::Causes causes;
  const auto deliver = [&](const Outlet& outlet, const producer::Record& record) {
    const uint64_t startNs = timeline.toNs(record.start);
    const uint64_t endNs = std::max(timeline.toNs(record.end), startNs);
    sinks::PlacedRecord placed{.record = record, .startNs = startNs, .elapsedNs = endNs - startNs};
    if (record.hasCauses || (record.detail == producer::Detail::kTime && outlet.series->sight.splitsCalls)) {
      causes = causesOf(*outlet.series, record);
      causes.fitTo(placed.elapsedNs);
      placed.causes = &causes;
    }
    outlet.feeds.add(placed);
  };
  channel_->ring().read(frozenAt_, [&](const uint64_t* words) {
    const auto& record = *reinterpret_cast<const producer::Record*>(words);
    Outlet& outlet = outlets_[record.series];
    deliver(outlet, record);
    ++outlet.drained;
    return outlet.series->recordWords + (record.hasCauses ? producer::kCauseWords : 0);
  });
  for (const Outlet& outlet : outlets_) {
    if (const auto open = outlet.series->interval.take(std::min(timeline.latestTicks(), closedAt_))) {
      deliver(outlet, {.series = outlet.series->index,
                       .parent = 0,
                       .keyType = producer::Key::Type::kSigned,
                       .detail = producer::Detail::kAll,
                       .call = outlet.drained,
                       .start = open->start,
                       .end = open->end,
                       .key = open->state});
    }
    outlet.feeds.endRound(round, round.isLast() || isSpent());
  }
  channel_->ring().prefault();
  drainedAtNs_ = round.nowNs;
  if (const uint64_t turns = channel_->loopTurns().get(); turns != std::exchange(loopTurns_, turns))
    turnedAtNs_ = round.nowNs;
}

uint64_t ChannelDrain::mainLoopStuckNs() const {
  return channel_->thread().tid == getpid() && loopTurns_ > 0 ? drainedAtNs_ - turnedAtNs_ : 0;
}

uint64_t ChannelDrain::dropped() const {
  uint64_t total = 0;
  for (const Outlet& outlet : outlets_) total += outlet.series->dropped.get();
  return total;
}

}  // namespace framescope::session
