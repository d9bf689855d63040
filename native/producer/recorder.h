#pragma once

#include <array>
#include <bit>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "counters/counter_set.h"
#include "os/clock.h"
#include "producer/call_splitter.h"
#include "producer/coverage.h"
#include "producer/governor.h"
#include "producer/intake.h"
#include "producer/linker.h"
#include "producer/series.h"
#include "producer/tempo.h"
#include "producer/watchdog.h"

namespace framescope::producer {

// Past this many calls of one scope on one thread, the oldest are given up.
constexpr size_t kMaxDepth = 4096;

// One thread's open calls in one capture. Only that thread uses it.
class Recorder {
 public:
  // `flow` must outlive it.
  Recorder(std::shared_ptr<Intake> intake, const Flow& flow, Runtime runtime = {});
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  [[nodiscard]] const Intake* intake() const { return intake_.get(); }

  // Opens the scope's counters, so that no frame pays for that. Call it before any other method for that scope.
  void prepare(const Scope& scope);

  // begin() and end() for the common case of a range without fields. False if it is not that case.
  [[gnu::always_inline]] bool tryBegin(uint32_t scope, Key key) {
    Track* track = plainTracks_[scope % plainTracks_.size()];
    if (track == nullptr || track->top == track->limit) return false;
    Record& call = push(*track, static_cast<uint16_t>(scope), key);
    markOpen(call, os::readCycleCounter());
    return true;
  }

  [[gnu::always_inline]] bool tryEnd(uint32_t scope) {
    Track* track = plainTracks_[scope % plainTracks_.size()];
    // Only a call of this scope, begun in this capture, can have made it the current one.
    if (track == nullptr || current_ != scope || linker_.isRunning() || !ring_->hasRoomInChunk(kRecordWords))
      return false;
    // Volatile keeps the loads as narrow as the stores were. A wider one would wait for them.
    Record& place = *--track->top;
    const volatile Record& call = place;
    const uint16_t parent = call.parent;
    auto* record = new (ring_->reserve(kRecordWords)) Record{.series = call.series,
                                                             .parent = parent,
                                                             .bodyType = call.bodyType,
                                                             .detail = Detail::kAll,
                                                             .hasFailed = call.hasFailed,
                                                             .call = call.call,
                                                             .start = call.start,
                                                             .end = 0,
                                                             .body = call.body};
    current_ = enclosingScope(parent);
    record->end = os::readCycleCounter();
    ring_->commit(kRecordWords);
    markEnded(place);
    return true;
  }

  void begin(uint16_t scope, Key key);
  void end(uint16_t scope);
  // Forgets the open call, which has turned out to be none.
  void discard(uint16_t scope);
  void next(uint16_t scope, Key key);
  void set(uint16_t scope, size_t field, double value);
  void setKey(uint16_t scope, Key key);
  void fail(uint16_t scope);
  void label(uint16_t scope, size_t label, std::string_view text);
  void setChain(uint16_t scope, uint64_t chain);

  // Only a frame's span, and a span inside one, has links.
  struct Lineage {
    std::optional<uint32_t> parent;
    uint64_t chain = 0;
  };
  // These two give up a span that is still in the slot.
  void startSpan(uint16_t scope, uint32_t slot, Key key, const Lineage* lineage);
  // A worker's work for another thread's span. It has links, and no record.
  void startTask(uint32_t slot);
  Linker& linker() { return linker_; }
  void endSpan(uint32_t slot);
  void discardSpan(uint32_t slot);
  void setSpanKey(uint32_t slot, Key key);
  void failSpan(uint32_t slot);
  void setOnSpan(uint32_t slot, size_t field, double value);
  void labelSpan(uint32_t slot, size_t label, std::string_view text);

  void mark(uint16_t scope, Key key);
  void sample(uint16_t gauge, Level level);
  void sync(uint16_t device, SyncPoint point);
  void changeState(uint16_t stage, uint64_t from, uint64_t to);
  // Without a device, the start is relative to now.
  void addTimed(uint16_t scope, const Scope* device, Key key, TimedWork work);
  void misuse(uint16_t scope, size_t kind);

  // What the runtime tells of this thread. Each takes the scope that its records belong to, or 0.
  void beginPause() { account_.beginPause(); }
  void endPause(uint16_t pauses);
  // The event loop is about to poll. With `isLast` it may never do so, because the capture or the thread ends.
  void endStretch(uint16_t stalls, bool isLast);

 private:
  static constexpr auto kUnsetField = std::bit_cast<uint64_t>(std::numeric_limits<double>::quiet_NaN());

  struct Meter {
    Series* series = nullptr;
    std::shared_ptr<counters::CounterSet> counters;
    std::unique_ptr<CoverageEstimator> coverage;
    std::unique_ptr<CallSplitter> callSplitter;
    // An open call's state is its fields, then its first reading, then the splitter's words.
    size_t splitterOffset = 0;
    size_t stateWords = 0;
    Governor::Account* account = nullptr;  // if overhead is limited
  };
  struct Track {
    Record* top = nullptr;  // the first free place in `stack`
    Record* limit = nullptr;
    uint64_t nextCall = 0;
    bool showsOpenCall = false;
    Meter sync;
    std::span<Record> stack;  // the open calls, in the channel's table
    std::vector<uint64_t> states;
    std::vector<LabelSheet*> sheets;  // of those open calls that have one, the innermost last
    Meter async;
    Tempo tempo;  // of frames, in ticks
    const Scope* scope = nullptr;
    std::map<std::pair<RecordKind, const Scope*>, Series*> sideSeries;  // by kind and device

    [[nodiscard]] size_t depth() const { return static_cast<size_t>(top - stack.data()); }
    [[nodiscard]] uint64_t* stateAt(size_t level) { return states.data() + (level * sync.stateWords); }
  };
  struct Span {
    const Meter* meter = nullptr;  // while it is open
    Record* call = nullptr;        // its place in the channel's table
    std::vector<uint64_t> state;
    LabelSheet* sheet = nullptr;
    uint64_t chain = 0;
  };
  // What goes into a record's trailer.
  struct Appendix {
    std::string_view labels{};  // NOLINT(readability-redundant-member-init): g++ warns without it
    uint64_t chain = 0;
    const Trail* trail = nullptr;

    [[nodiscard]] size_t words() const;
    void writeTo(uint64_t* into) const;
  };

  Meter openMeter(const Scope& scope, RecordKind kind);
  std::shared_ptr<counters::CounterSet> countersFor(const Scope& scope, counters::Threads threads);
  Series& sideSeries(uint16_t scope, RecordKind kind, const Scope* device);
  Detail admit(const Meter& meter) { return governor_ ? governor_->admit(*meter.account) : Detail::kAll; }
  void makeRoom(Track& track);
  [[nodiscard]] uint16_t enclosingScope(uint16_t scope) const {
    return scope != 0 && tracks_[scope]->depth() > 0 ? scope : 0;
  }
  void noteCrossing(Track& track);
  // These tell the sampler of a scope's outermost call.
  void showBegin(const Track& track);
  void showEnd(const Track& track);

  Record& push(Track& track, uint16_t scope, Key key) {
    track.sync.series->begun.add();
    Record& call = *track.top++;
    call.parent = std::exchange(current_, scope);
    call.bodyType = key.type;
    call.hasFailed = false;
    call.call = track.nextCall++;
    call.body = key.bits;
    return call;
  }
  Record& pushWithState(Track& track, uint16_t scope, Key key);
  [[nodiscard]] Record newCall(const Series& series, uint64_t index, Key key) const;
  const Causes* measureEnd(Track& track);
  void leave(Track& track, uint16_t scope, Record& call);
  LabelSheet* sheetOfOpenCall(Track& track);
  // Gives the sheet back. Its labels are valid until the next call of this.
  std::string_view takeLabels(LabelSheet* sheet);
  static LabelSheet* popSheet(Track& track, const Record& call);
  void emitLinked(Track& track, const Record& call, uint64_t endTicks, const Causes* causes);
  void linkCall(const Track& track, const Record& call, uint64_t endTicks, std::string_view labels);
  void emitExcerpt(uint32_t slot, const Trail& trail);
  Span& clearSlot(uint32_t slot);
  const Meter& closeSpan(uint32_t slot);
  static void forget(Track& track, Series& series, const Record& call);
  void emit(const Meter& meter, const Record& call, const uint64_t* state, uint64_t endTicks, const Causes* causes,
            const Appendix* appendix = nullptr);
  Span* openSpan(uint32_t slot) {
    return slot < spans_.size() && spans_[slot].meter != nullptr ? &spans_[slot] : nullptr;
  }
  [[nodiscard]] Record instant() const;
  bool isHold(uint64_t lengthNs, uint64_t nowNs);
  void putStall(uint16_t stalls, const LoopTurns::Stretch& stretch, uint64_t inSpansNs);

  os::TickClock clock_;
  uint16_t current_ = 0;  // the innermost open scope
  Ring* ring_;
  std::vector<std::unique_ptr<Track>> tracks_;
  std::shared_ptr<Intake> intake_;
  std::shared_ptr<Channel> channel_;
  pid_t tid_;
  std::optional<Governor> governor_;
  Runtime runtime_;
  ThreadAccount account_;
  std::optional<LoopTurns> turns_;
  Linker linker_;
  uint64_t spansRanNs_ = 0;  // as of the start of the current stretch
  HoldRation holds_;
  os::TickRate tickRate_;
  std::string labels_;
  std::optional<Watchdog> watchdog_;
  std::optional<Ring::HeadStart> headStart_;
  std::vector<Span> spans_;              // by slot
  std::optional<uint32_t> sampledSpan_;  // coverage is sampled on one at a time
  std::map<std::string, std::shared_ptr<counters::CounterSet>> ownCounters_;
  std::array<uint64_t, counters::CounterSet::kMaxReadingSize> lastReading_{};
  // By scope. The size is a power of two, which makes the bounds check a mask.
  std::array<Track*, 2 * kMaxScopes> plainTracks_{};
};

}  // namespace framescope::producer
