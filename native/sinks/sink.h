#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "producer/series.h"
#include "sinks/format.h"

namespace framescope::sinks {

// One turn of the drain, in which the sources gather and the rings are emptied.
struct Round {
  enum class Occasion : uint8_t { kReading, kPeriod, kEnd };

  Occasion occasion = Occasion::kPeriod;
  uint64_t nowNs = 0;
  // True about once a second, and at the end. What changes all the time is reported only then.
  bool isThorough = false;
  // A rolling capture begins a new file after this round, which must be readable without the ones before.
  bool endsPart = false;

  [[nodiscard]] bool isLast() const { return occasion == Occasion::kEnd; }
};

// A record on the capture's timeline.
struct PlacedRecord {
  const producer::Record& record;
  uint64_t startNs;
  uint64_t elapsedNs;
  // They add up to `elapsedNs`. Null if it did nothing but run, or its series splits no calls.
  const producer::Causes* causes = nullptr;
  const producer::Trailer* trailer = nullptr;
};

// Takes one series' records into one sink.
class Feed {
 public:
  virtual ~Feed() = default;
  virtual void add(const PlacedRecord& placed) = 0;
  // Of a span that is still open: the links for which it had no more room.
  virtual void addExcerpt(const PlacedRecord& /*placed*/) {}
  // After `isFeedsLast`, the series and the feed are destroyed.
  virtual void endRound(const Round& round, bool isFeedsLast) = 0;
};

// Where a capture's data goes. These are called only during a round, and must not wait for a disk.
class Sink {
 public:
  virtual ~Sink() = default;
  // Null if it has no use for the series.
  virtual std::unique_ptr<Feed> open(const producer::Series& series) = 0;
  virtual void beginRound(const Round& /*round*/) {}
  // A metadata entry, as JSON. One with a topic holds until the next on that topic, so each part of a rolling
  // capture has it.
  virtual void describe(const std::string& /*entry*/, const std::string& /*topic*/) {}
  virtual void forget(const std::string& /*topic*/) {}
  // Data that is no series, already encoded by its source.
  virtual void addBlock(BlockType /*type*/, std::string_view /*payload*/, const Round& /*round*/) {}
  virtual void endRound(const Round& /*round*/) {}
};

// One series' feeds into all the sinks of a capture.
class Feeds {
 public:
  explicit Feeds(std::vector<std::unique_ptr<Feed>> feeds) : feeds_(std::move(feeds)) {}

  void add(const PlacedRecord& placed) const {
    for (const auto& feed : feeds_) feed->add(placed);
  }
  void addExcerpt(const PlacedRecord& placed) const {
    for (const auto& feed : feeds_) feed->addExcerpt(placed);
  }
  void endRound(const Round& round, bool isFeedsLast) const {
    for (const auto& feed : feeds_) feed->endRound(round, isFeedsLast);
  }

 private:
  std::vector<std::unique_ptr<Feed>> feeds_;
};

// All the sinks of a capture.
class Sinks {
 public:
  void attach(Sink& sink) { sinks_.push_back(&sink); }

  [[nodiscard]] Feeds open(const producer::Series& series) const {
    std::vector<std::unique_ptr<Feed>> feeds;
    feeds.reserve(sinks_.size());
    for (Sink* sink : sinks_) {
      if (auto feed = sink->open(series)) feeds.push_back(std::move(feed));
    }
    return Feeds(std::move(feeds));
  }
  void beginRound(const Round& round) const {
    for (Sink* sink : sinks_) sink->beginRound(round);
  }
  void describe(const std::string& entry, const std::string& topic = "") const {
    for (Sink* sink : sinks_) sink->describe(entry, topic);
  }
  void forget(const std::string& topic) const {
    for (Sink* sink : sinks_) sink->forget(topic);
  }
  void addBlock(BlockType type, std::string_view payload, const Round& round) const {
    for (Sink* sink : sinks_) sink->addBlock(type, payload, round);
  }
  void endRound(const Round& round) const {
    for (Sink* sink : sinks_) sink->endRound(round);
  }

 private:
  std::vector<Sink*> sinks_;
};

}  // namespace framescope::sinks
