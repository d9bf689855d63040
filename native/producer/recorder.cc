#include "producer/recorder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "counters/count.h"
#include "os/threads.h"

namespace framescope::producer {

namespace {

constexpr size_t kFirstDepth = 8;

}  // namespace

Recorder::Recorder(std::shared_ptr<Intake> intake, const Flow& flow, Runtime runtime)
    : intake_(std::move(intake)),
      channel_(intake_->openChannel(runtime.loop != nullptr ? runtime.loop->poll() : nullptr)),
      tid_(os::currentTid()),
      runtime_(runtime),
      account_(intake_->quota()),
      turns_(runtime.loop != nullptr ? std::make_optional<LoopTurns>(*runtime.loop, account_.recent(os::monotonicNs()))
                                     : std::nullopt),
      linker_(account_, turns_ ? &*turns_ : nullptr, flow,
              [this](uint32_t slot, const Trail& trail) { emitExcerpt(slot, trail); }) {
  ring_ = &channel_->ring();  // NOLINT(cppcoreguidelines-prefer-member-initializer): hot members come first
  if (const auto limit = intake_->maxOverhead()) governor_.emplace(*limit);
  if (intake_->showsOpenCalls()) watchdog_.emplace();
}

Recorder::~Recorder() {
  intake_->countedThreads().remove(tid_);
  channel_->close(clock_.now());
}

void Recorder::prepare(const Scope& scope) {
  if (tracks_.size() <= scope.id) tracks_.resize(scope.id + 1U);
  if (tracks_[scope.id]) return;
  auto track = std::make_unique<Track>();
  track->scope = &scope;
  if (scope.declaration.role == Role::kCalls) {
    if (!headStart_) headStart_.emplace(*ring_);
    track->sync = openMeter(scope, RecordKind::kCall);
    makeRoom(*track);
    track->showsOpenCall = scope.declaration.isFrames && intake_->showsOpenCalls();
    const bool isPlain =
        track->sync.stateWords == 0 && !governor_ && !track->showsOpenCall && !scope.declaration.hasLabels;
    if (isPlain && os::hasInvariantCounter()) plainTracks_[scope.id] = track.get();
  }
  tracks_[scope.id] = std::move(track);
  // So that a recording lists a stage that never waits.
  if (scope.declaration.role == Role::kStage) sideSeries(scope.id, RecordKind::kInterval, nullptr);
}

[[gnu::noinline]] Recorder::Meter Recorder::openMeter(const Scope& scope, RecordKind kind) {
  Meter meter;
  if (scope.declaration.isFrames) {
    const auto usual = kind == RecordKind::kCall ? counters::Threads::kSelf : counters::Threads::kProcess;
    meter.counters = countersFor(scope, scope.declaration.threads.value_or(usual));
  }
  if (meter.counters && meter.counters->threads() == counters::Threads::kSelf) {
    meter.coverage = std::make_unique<CoverageEstimator>(intake_->countedThreads(), tid_);
  }
  if (governor_) meter.account = &governor_->open(meter.counters.get());
  if (kind == RecordKind::kCall && meter.counters)
    meter.callSplitter = std::make_unique<CallSplitter>(account_, *meter.counters);
  const Sight sight{.splitsCalls = meter.callSplitter || (kind == RecordKind::kSpan && scope.declaration.isFrames),
                    .seesCollector = runtime_.tellsOfPauses,
                    .seesScheduler = account_.waits().isAvailable(),
                    .seesLoop = runtime_.loop != nullptr,
                    .seesJobs = runtime_.tellsOfJobs};
  meter.series = &intake_->openSeries(*channel_, scope, kind, meter.counters.get(), sight);
  meter.splitterOffset = meter.series->fieldCount + (meter.counters ? meter.counters->readingSize() : 0);
  meter.stateWords = meter.splitterOffset + (meter.callSplitter ? meter.callSplitter->stateWords() : 0);
  return meter;
}

std::shared_ptr<counters::CounterSet> Recorder::countersFor(const Scope& scope, counters::Threads threads) {
  const counters::EventList& events = intake_->counterPlan().passOf(scope).list;
  if (events.events.empty()) return nullptr;
  if (threads == counters::Threads::kProcess) return intake_->counterPlan().processCounters(events);
  auto& counters = ownCounters_[events.signature()];
  if (!counters) counters = std::make_shared<counters::CounterSet>(events, threads, counters::Shortcuts::kTried);
  return counters;
}

[[gnu::noinline]] void Recorder::makeRoom(Track& track) {
  size_t depth = track.stack.size();
  if (depth < kMaxDepth) {
    const size_t room = std::max(kFirstDepth, 2 * depth);
    track.states.resize(room * track.sync.stateWords);
    Record blank{};
    blank.series = track.sync.series->index;
    const std::span<Record> earlier = std::exchange(track.stack, channel_->openTable().take(room, blank));
    std::ranges::copy(earlier, track.stack.begin());
    std::ranges::for_each(earlier, markEnded);
  } else {
    // Calls nested this deep have leaked. The older half is given up, since the newer may still be ended.
    depth /= 2;
    track.sync.series->givenUp.add(depth);
    std::erase_if(track.sheets, [&](LabelSheet* sheet) {
      const bool isGivenUp = sheet->call < track.stack[depth].call;
      if (isGivenUp) channel_->labelTable().release(*sheet);
      return isGivenUp;
    });
    std::copy_n(track.stack.data() + depth, depth, track.stack.data());
    std::ranges::for_each(track.stack.subspan(depth), markEnded);
    std::copy_n(track.stateAt(depth), depth * track.sync.stateWords, track.stateAt(0));
  }
  track.top = track.stack.data() + depth;
  track.limit = track.stack.data() + track.stack.size();
}

inline Record& Recorder::pushWithState(Track& track, uint16_t scope, Key key) {
  if (track.top == track.limit) makeRoom(track);
  std::fill_n(track.stateAt(track.depth()), track.sync.series->fieldCount, kUnsetField);
  return push(track, scope, key);
}

inline void Recorder::leave(Track& track, uint16_t scope, Record& call) {
  markEnded(call);
  if (track.showsOpenCall) showEnd(track);
  if (current_ != scope) noteCrossing(track);
  current_ = enclosingScope(call.parent);
}

[[gnu::noinline]] void Recorder::showBegin(const Track& track) {
  if (track.depth() != 1 || !watchdog_) return;
  channel_->poll().setWaiting(false);
  track.sync.series->open.show(track.stack.front());
  watchdog_->beginCall(track.sync.series->open.patienceNs.load(std::memory_order_relaxed));
}

[[gnu::noinline]] void Recorder::showEnd(const Track& track) {
  if (track.depth() != 0 || !watchdog_) return;
  track.sync.series->open.hide();
  watchdog_->endCall();
}

Record Recorder::newCall(const Series& series, uint64_t index, Key key) const {
  return {.series = series.index,
          .parent = current_,
          .bodyType = key.type,
          .detail = Detail::kAll,
          .call = index,
          .start = 0,
          .end = 0,
          .body = key.bits};
}

// Our own times stay right, but NVTX keeps one stack for each domain and pops the wrong range.
[[gnu::noinline]] void Recorder::noteCrossing(Track& track) {
  Series& series = *track.sync.series;
  if (current_ != 0 && tracks_[current_]->sync.series->scope->declaration.domain == series.scope->declaration.domain) {
    series.misuses[kCrossedMisuse].add();
  }
}

void Recorder::emit(const Meter& meter, const Record& call, const uint64_t* state, uint64_t endTicks,
                    const Causes* causes, const Appendix* appendix) {
  Series& series = *meter.series;
  if (call.detail == Detail::kNothing) {
    series.thinned.add();
    return;
  }
  const size_t trailerOffset = series.recordWords + (causes != nullptr ? kCauseWords : 0);
  const size_t recordWords = trailerOffset + (appendix != nullptr ? appendix->words() : 0);
  void* words = ring_->reserve(recordWords);  // NOLINT(misc-const-correctness): written below
  if (words == nullptr) {
    series.dropped.add();
    return;
  }
  auto* record = new (words) Record(call);
  record->end = endTicks;
  if (meter.stateWords > 0) {
    const uint64_t* firstReading = state + series.fieldCount;
    if (call.detail == Detail::kTime) {
      std::fill_n(record->values(), series.eventCount, counters::count::kThinned);
    } else if (meter.counters) {
      meter.counters->subtract(firstReading, lastReading_.data(), record->values());
    }
    if (series.keepsOrigins) std::copy_n(firstReading, series.eventCount, record->values() + series.eventCount);
    std::copy_n(state, series.fieldCount, record->values() + series.fieldsOffset());
  }
  if (causes != nullptr) {
    record->extras = kWithCauses;
    new (record->values() + (series.recordWords - kRecordWords)) Causes(*causes);
  }
  if (recordWords > trailerOffset) {
    record->extras |= kWithTrailer;
    appendix->writeTo(static_cast<uint64_t*>(words) + trailerOffset);
  }
  ring_->commit(recordWords);
}

void Recorder::begin(uint16_t scope, Key key) {
  Track& track = *tracks_[scope];
  if (track.sync.series == nullptr) return;  // a stage's wait, which is for NVTX alone
  Record& call = pushWithState(track, scope, key);
  call.detail = admit(track.sync);
  if (governor_ && track.depth() > 1) track.sync.series->nestedUnderLimit.add();
  if (track.sync.counters && call.detail == Detail::kAll) {
    if (track.sync.coverage && track.depth() == 1) track.sync.coverage->beforeCall();
    uint64_t* state = track.stateAt(track.depth() - 1);
    track.sync.counters->readBefore(state + track.sync.series->fieldCount);
    track.sync.callSplitter->begin(state + track.sync.splitterOffset);
  }
  // A frame that is thinned out may still be the one that never ends.
  if (call.detail != Detail::kNothing || track.scope->declaration.isFrames) markOpen(call, clock_.now());
  if (track.sync.counters) track.tempo.noteCall(call.start);
  if (track.showsOpenCall && call.detail != Detail::kNothing) showBegin(track);
}

inline const Causes* Recorder::measureEnd(Track& track) {
  if (!track.sync.counters || track.top[-1].detail != Detail::kAll) return nullptr;
  const uint64_t* state = track.stateAt(track.depth() - 1);
  const uint64_t* firstReading = state + track.sync.series->fieldCount;
  track.sync.counters->readAfter(firstReading, lastReading_.data());
  const Causes* causes =
      track.sync.callSplitter->end(state + track.sync.splitterOffset, firstReading, lastReading_.data());
  if (track.sync.coverage && track.depth() == 1) track.sync.coverage->afterCall(*track.sync.series);
  return causes;
}

void Recorder::end(uint16_t scope) {
  Track& track = *tracks_[scope];
  if (track.depth() == 0) return;  // it began before this capture
  const uint64_t endTicks = track.top[-1].detail == Detail::kNothing ? 0 : clock_.now();
  const Causes* causes = measureEnd(track);
  Record& call = *--track.top;
  if (linker_.isRunning() || !track.sheets.empty()) {
    emitLinked(track, call, endTicks, causes);
  } else {
    emit(track.sync, call, track.stateAt(track.depth()), endTicks, causes);
  }
  leave(track, scope, call);
}

void Recorder::discard(uint16_t scope) {
  Track& track = *tracks_[scope];
  if (track.depth() == 0) return;
  measureEnd(track);
  Record& call = *--track.top;
  takeLabels(popSheet(track, call));
  forget(track, *track.sync.series, call);
  leave(track, scope, call);
}

void Recorder::forget(Track& track, Series& series, const Record& call) {
  series.discarded.add();
  // The next call takes its index, unless one has begun meanwhile.
  if (call.call + 1 == track.nextCall) --track.nextCall;
}

void Recorder::next(uint16_t scope, Key key) {
  Track& track = *tracks_[scope];
  const bool sharesReading = track.depth() > 0 && !governor_;
  end(scope);
  if (!sharesReading) {
    begin(scope, key);
    return;
  }
  Record& call = pushWithState(track, scope, key);
  if (track.sync.counters) {
    std::copy_n(lastReading_.data(), track.sync.counters->readingSize(),
                track.stateAt(track.depth() - 1) + track.sync.series->fieldCount);
    if (track.sync.coverage && track.depth() == 1) track.sync.coverage->beforeCall();
    track.sync.callSplitter->begin(track.stateAt(track.depth() - 1) + track.sync.splitterOffset);
  }
  markOpen(call, clock_.now());
  if (track.sync.counters) track.tempo.noteCall(call.start);
  if (track.showsOpenCall) showBegin(track);
}

void Recorder::set(uint16_t scope, size_t field, double value) {
  Track& track = *tracks_[scope];
  if (track.depth() == 0 || field >= track.sync.series->fieldCount) return;
  track.stateAt(track.depth() - 1)[field] = std::bit_cast<uint64_t>(value);
}

void Recorder::setKey(uint16_t scope, Key key) {
  const Track& track = *tracks_[scope];
  if (track.depth() == 0) return;
  track.top[-1].setId(key);
  if (track.showsOpenCall && track.stack.front().detail != Detail::kNothing)
    track.sync.series->open.show(track.stack.front());
}

void Recorder::fail(uint16_t scope) {
  const Track& track = *tracks_[scope];
  if (track.depth() > 0) track.top[-1].hasFailed = true;
}

void Recorder::misuse(uint16_t scope, size_t kind) {
  Series* calls = tracks_[scope]->sync.series;
  if (kind < kMisuseKinds)
    (calls != nullptr ? *calls : sideSeries(scope, RecordKind::kMark, nullptr)).misuses[kind].add();
}

}  // namespace framescope::producer
