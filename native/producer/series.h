#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "counters/plan.h"
#include "producer/record.h"
#include "producer/scope.h"
#include "producer/stage_state.h"

namespace framescope::producer {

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
    keyType_.store(call.bodyType, std::memory_order_release);
    key_.store(call.body, std::memory_order_release);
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
constexpr size_t kMisuseKinds = 14;
constexpr size_t kCrossedMisuse = 0;

struct ThreadIdentity {
  uint32_t number = 0;  // unique in a capture, which a tid is not
  pid_t tid = 0;
};

// The records of one kind for one scope on one thread. They all have the same size.
struct Series {  // NOLINT(clang-analyzer-optin.performance.Padding): it keeps the tallies apart
  const Scope* scope = nullptr;
  const Scope* device = nullptr;
  RecordKind kind = RecordKind::kCall;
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
  // This thread's CPU time before its first call, which other threads' samples may have counted as uncovered work.
  Tally startupNs;
  OpenInterval interval;  // of a stage

  [[nodiscard]] bool hasCalls() const { return kind == RecordKind::kCall || kind == RecordKind::kSpan; }
  [[nodiscard]] size_t fieldsOffset() const { return keepsOrigins ? 2 * eventCount : eventCount; }
  // Where one of its records has its trailer, if it has one.
  [[nodiscard]] size_t trailerOffset(const Record& record) const {
    return recordWords + ((record.extras & kWithCauses) != 0 ? kCauseWords : 0);
  }
};

}  // namespace framescope::producer
