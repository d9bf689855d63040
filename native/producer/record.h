#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "nvtx/nvtx.h"
#include "producer/link.h"

// What lies in a ring. Each series holds records of one kind, and each kind has a struct of its own.
namespace framescope::producer {

// A call's id. Without one, its key is the index of the call.
using Key = nvtx::Payload;

// How much of a call is kept, under a limit on overhead.
enum class Detail : uint8_t { kAll, kTime, kNothing };

enum class RecordKind : uint8_t { kCall, kSpan, kMark, kLevel, kSyncPoint, kInterval, kTimed, kPause, kStall };

// Calls and marks have their id as their body. These three are the bodies of the other kinds that have one.
struct Level {
  double value;
};
struct SyncPoint {
  double deviceNs;
};
struct Interval {
  uint64_t state;  // of its stage
};

// These are the values that follow a record. They are doubles, so that they are stored as a call's fields are.
// Their starts are on a device's clock, or else relative to the record's time.
struct TimedWork {
  double startNs;
  double elapsedNs;
};
struct Pause {
  double startNs;
  double elapsedNs;
};
struct Stall {
  double startNs;
  double elapsedNs;
  double cause;
  double keptWaiting;  // 1 if a timer, a socket or a request was there to be served
  double isFirst;      // 1 if the loop had not yet turned
  double inSpansNs;    // how long spans' own code ran during it
};

// What follows a call's values, in this order.
enum Extra : uint8_t {
  kWithCauses = 1,  // absent if the call did nothing but run
  kWithTrailer = 2,
  kIsExcerpt = 4,  // the span is still open, and the record holds only links for which it has no more room
};

// A call's values are a count for each event, then each event's total at the start if the series keeps origins, and
// then its fields as doubles.
struct Record {
  uint16_t series;  // within its channel
  uint16_t parent;  // the scope of the enclosing call
  Key::Type bodyType;
  Detail detail;
  uint8_t extras = 0;
  bool hasFailed = false;
  uint64_t call;
  uint64_t start;  // ticks
  uint64_t end;
  uint64_t body;

  [[nodiscard]] Key id() const { return {.type = bodyType, .bits = body}; }
  void setId(Key key) {
    bodyType = key.type;
    body = key.bits;
  }
  void setBody(Level level) { setId({.type = Key::Type::kDouble, .bits = std::bit_cast<uint64_t>(level)}); }
  void setBody(SyncPoint point) { setId({.type = Key::Type::kDouble, .bits = std::bit_cast<uint64_t>(point)}); }
  void setBody(Interval interval) { setId({.type = Key::Type::kSigned, .bits = interval.state}); }
  template <typename Body>
  [[nodiscard]] Body bodyAs() const {
    return std::bit_cast<Body>(body);
  }

  [[nodiscard]] uint64_t* values() { return reinterpret_cast<uint64_t*>(this + 1); }
  [[nodiscard]] const uint64_t* values() const { return reinterpret_cast<const uint64_t*>(this + 1); }
  template <typename Values>
  [[nodiscard]] const Values& valuesAs() const {
    return *reinterpret_cast<const Values*>(this + 1);
  }
};

constexpr size_t kRecordWords = sizeof(Record) / sizeof(uint64_t);

// How many values follow a record of a kind that has no events and no fields.
constexpr size_t valuesOf(RecordKind kind) {
  if (kind == RecordKind::kTimed) return sizeof(TimedWork) / sizeof(double);
  if (kind == RecordKind::kPause) return sizeof(Pause) / sizeof(double);
  return kind == RecordKind::kStall ? sizeof(Stall) / sizeof(double) : 0;
}

constexpr size_t wordsFor(size_t bytes) { return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t); }

// What only some calls have. Its labels, its links' texts and its links follow it.
struct Trailer {
  uint16_t words;  // with all that follows
  uint16_t labelBytes;
  uint16_t textBytes;
  uint8_t linkCount;
  bool isFolded;      // its links are totals
  uint64_t chain;     // 0 unless its id is only an index
  uint64_t originNs;  // its start, on the clock of its links

  // The labels' texts, with a zero byte after each but the last.
  [[nodiscard]] std::string_view labels() const { return {reinterpret_cast<const char*>(this + 1), labelBytes}; }
  [[nodiscard]] std::string_view texts() const { return {labels().end(), textBytes}; }
  [[nodiscard]] std::span<const Link> links() const {
    const uint64_t* first = reinterpret_cast<const uint64_t*>(this + 1) + wordsFor(size_t{labelBytes} + textBytes);
    return {reinterpret_cast<const Link*>(first), linkCount};
  }
};

}  // namespace framescope::producer
