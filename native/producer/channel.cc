#include "producer/channel.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "sinks/json.h"

namespace framescope::capture {

namespace {

// A cut-off file loses its last block, so blocks stay small.
constexpr size_t kBlockBytes = size_t{64} * 1024;

std::string describeTally(const Series& series, uint64_t unfinished) {
  std::vector<std::string> misuses;
  misuses.reserve(series.misuses.size());
  for (const Tally& tally : series.misuses) misuses.push_back(std::to_string(tally.get()));
  return JsonObject()
      .text("type", "tally")
      .number("series", series.id)
      .number("dropped", series.dropped.get())
      .number("thinned", series.thinned.get())
      .number("unfinished", unfinished)
      .list("misuses", misuses)
      .number("sampledOwnNs", series.sampledOwnNs.get())
      .number("sampledOtherNs", series.sampledOtherNs.get())
      .str();
}

}  // namespace

Series& Channel::add(std::unique_ptr<Series> series) {
  const std::scoped_lock lock(mutex_);
  if (series_.size() == UINT16_MAX) throw std::length_error("it has too many scopes and devices");
  series->index = static_cast<uint16_t>(series_.size());
  return *series_.emplace_back(std::move(series));
}

void Channel::put(Series& series, const Entry& entry) {
  const uint64_t call = series.begun.get();
  series.begun.add();
  void* words = ring_.reserve(series.recordWords);  // NOLINT(misc-const-correctness): written below
  if (words == nullptr) {
    series.dropped.add();
    return;
  }
  auto* record = new (words) Record{.series = series.index,
                                    .parent = entry.parent,
                                    .keyType = entry.key.type,
                                    .detail = Detail::kAll,
                                    .call = call,
                                    .start = entry.start,
                                    .end = entry.end,
                                    .key = entry.key.bits};
  std::memcpy(record->values(), entry.fields.data(), series.fieldCount * sizeof(double));
  ring_.commit(series.recordWords);
}

void Channel::freeze() {
  wasClosedAt_ = closedAt_.load(std::memory_order_acquire);
  frozenAt_ = ring_.written();
  const std::scoped_lock lock(mutex_);
  while (outlets_.size() < series_.size()) {
    Series* series = series_[outlets_.size()].get();
    outlets_.push_back({.series = series, .encoder = {}, .reportedTally = {}, .feed = {}});
  }
}

uint64_t Channel::drain(const Timeline& timeline, std::string* bytes, Live* live) {
  for (Outlet& outlet : outlets_) {
    if (live != nullptr && outlet.feed.whole == nullptr) outlet.feed = live->open(*outlet.series, tid_);
  }
  const auto deliver = [&](Outlet& outlet, const Record& record) {
    const Series& series = *outlet.series;
    const uint64_t startNs = timeline.toNs(record.start);
    const Call call{
        .record = record, .startNs = startNs, .elapsedNs = std::max(timeline.toNs(record.end), startNs) - startNs};
    if (bytes != nullptr) {
      outlet.encoder.add(series, call);
      if (outlet.encoder.size() >= kBlockBytes) outlet.encoder.flush(series, *bytes);
    }
    if (live != nullptr) live->add(outlet.feed, series, call);
  };
  uint64_t records = 0;
  ring_.read(frozenAt_, [&](const uint64_t* words) {
    const auto& record = *reinterpret_cast<const Record*>(words);
    Outlet& outlet = outlets_[record.series];
    deliver(outlet, record);
    ++outlet.drained;
    ++records;
    return outlet.series->recordWords;
  });
  for (Outlet& outlet : outlets_) {
    Series& series = *outlet.series;
    if (const auto open = series.interval.take(std::min(timeline.latestTicks(), wasClosedAt_))) {
      deliver(outlet, {.series = series.index,
                       .parent = 0,
                       .keyType = Key::Type::kSigned,
                       .detail = Detail::kAll,
                       .call = outlet.drained,
                       .start = open->start,
                       .end = open->end,
                       .key = open->state});
    }
    if (bytes != nullptr) outlet.encoder.flush(series, *bytes);
    if (live == nullptr) continue;
    live->settle(outlet.feed, series, timeline.latestNs());
    const uint64_t unsampled = series.dropped.get() + series.thinned.get();
    outlet.feed.whole->unsampled += unsampled - std::exchange(outlet.unsampled, unsampled);
  }
  ring_.prefault();
  return records;
}

void Channel::reportTallies(std::vector<std::string>& entries, bool isLast) {
  for (Outlet& outlet : outlets_) {
    const Series& series = *outlet.series;
    const uint64_t ended = outlet.drained + series.dropped.get() + series.thinned.get();
    const uint64_t unfinished = isLast ? std::max(series.begun.get(), ended) - ended : 0;
    const bool isEmpty = unfinished == 0 && ended == outlet.drained && series.sampledOwnNs.get() == 0 &&
                         std::ranges::all_of(series.misuses, [](const Tally& tally) { return tally.get() == 0; });
    if (isEmpty) continue;
    std::string tally = describeTally(series, unfinished);
    if (tally == outlet.reportedTally) continue;
    entries.push_back(tally);
    outlet.reportedTally = std::move(tally);
  }
}

uint64_t Channel::dropped() const {
  uint64_t total = 0;
  for (const Outlet& outlet : outlets_) total += outlet.series->dropped.get();
  return total;
}

}  // namespace framescope::capture
