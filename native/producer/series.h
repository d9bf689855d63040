#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "counters/plan.h"
#include "nvtx/nvtx.h"
#include "producer/causes.h"
#include "producer/scope.h"
#include "producer/stage_state.h"

namespace framescope::producer {

// A call's id. Without one, its key is the index of the call.
using Key = nvtx::Payload;

// How much of a call is kept, under a limit on overhead.
enum class Detail : uint8_t { kAll, kTime, kNothing };

// How a record lies in a ring. Its values follow: a count for each event, then each event's
// total at the start if the series keeps origins, then the fields as doubles, and
// lastly its causes if it has any.
struct Record {
  uint16_t series;  // within its channel
  uint16_t parent;  // the scope of the enclosing call
  Key::Type keyType;
  Detail detail;
  bool hasCauses = false;  // without them, it did nothing but run
  bool hasFailed = false;
  uint64_t call;
  uint64_t start;  // ticks
  uint64_t end;
  uint64_t key;

  [[nodiscard]] uint64_t* values() { return reinterpret_cast<uint64_t*>(this + 1); }
  [[nodiscard]] const uint64_t* values() const { return reinterpret_cast<const uint64_t*>(this + 1); }
};

constexpr size_t kRecordWords = sizeof(Record) / sizeof(uint64_t);

// A total with one writer, which therefore needs no locked instruction.
class Tally {
 public:
  void add(uint64_t amount = 1) { total_.store(get() + amount, std::memory_order_relaxed); }
  [[nodiscard]] uint64_t get() const { return total_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> total_ = 0;
};

// A series' outermost open call, as its thread shows it to the sampler.
class OpenCall {
 public:
  struct Seen {
    uint64_t start;  // ticks
    uint64_t call;
    Key key;
  };

  // How long a call may take before the sampler wants to be woken. The sampler keeps it up to date.
  mutable std::atomic<uint64_t> patienceNs = 0;

  void show(const Record& call) {
    call_.store(call.call, std::memory_order_release);
    keyType_.store(call.keyType, std::memory_order_release);
    key_.store(call.key, std::memory_order_release);
    start_.store(call.start, std::memory_order_release);
  }
  void hide() { start_.store(0, std::memory_order_release); }

  // Empty if there is none, or it has just ended.
  [[nodiscard]] std::optional<Seen> look() const {
    const Seen seen{.start = start_, .call = call_, .key = {.type = keyType_, .bits = key_}};
    return seen.start != 0 && seen.start == start_ ? std::optional(seen) : std::nullopt;
  }

 private:
  std::atomic<uint64_t> start_ = 0;
  std::atomic<uint64_t> call_ = 0;
  std::atomic<uint64_t> key_ = 0;
  std::atomic<Key::Type> keyType_ = Key::Type::kNone;
};

// The numbers are those of Misuse in lib/protocol/misuse.ts.
constexpr size_t kMisuseKinds = 13;
constexpr size_t kCrossedMisuse = 0;

struct ThreadIdentity {
  uint32_t number = 0;  // unique in a capture, which a tid is not
  pid_t tid = 0;
};

// Marks also carry a gauge's samples and a device's sync points, as their keys. A stage's key is its
// state. Timed calls have two fields: their start and their length on another clock.
enum class SeriesKind : uint8_t { kSync, kAsync, kMark, kStage, kTimed };
constexpr size_t kTimedFields = 2;

// The records of one kind for one scope on one thread. They all have the same size.
struct Series {  // NOLINT(clang-analyzer-optin.performance.Padding): it keeps the tallies apart
  const Scope* scope = nullptr;
  const Scope* device = nullptr;
  SeriesKind kind = SeriesKind::kSync;
  uint16_t index = 0;  // within its channel
  uint32_t id = 0;     // within its capture
  size_t eventCount = 0;
  size_t fieldCount = 0;
  // Where calls can overlap, readers need the running totals to share the counts out.
  bool keepsOrigins = false;
  size_t recordWords = kRecordWords;
  std::vector<counters::EventStatus> events;
  bool isProcessWide = false;
  size_t passes = 1;  // how many executions its scope's events need
  ThreadIdentity thread;
  Sight sight;

  // On a cache line of their own, or each call would take the fields above from the drain thread.
  alignas(64) Tally begun;
  OpenCall open;
  Tally dropped;
  Tally thinned;
  Tally nestedUnderLimit;  // calls inside another of this series, while overhead is limited
  Tally givenUp;           // open calls that made room for newer ones
  Tally discarded;         // calls that turned out to be none
  std::array<Tally, kMisuseKinds> misuses;
  // CPU time during sampled calls: this thread's, and that of threads that record no frames.
  Tally sampledOwnNs;
  Tally sampledOtherNs;
  // This thread's CPU time before its first call, as far as other threads' samples may have held it against them.
  Tally startupNs;
  OpenInterval interval;  // of a stage

  [[nodiscard]] size_t fieldsOffset() const { return keepsOrigins ? 2 * eventCount : eventCount; }
};

}  // namespace framescope::producer
