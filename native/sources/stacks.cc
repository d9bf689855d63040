#include "sources/stacks.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "os/immortal.h"
#include "os/system_calls.h"

namespace framescope::sources {

namespace {

using sinks::ProfileKind;

// When the file's credit is spent, totals are written this seldom, and only each scope's longest calls keep samples.
constexpr uint64_t kThriftyTotalsGapNs = 60'000'000'000;
// A call that stays open has its samples written this often, since it may never end.
constexpr uint64_t kOpenCallGapNs = 500'000'000;
// A sample that no call has taken after this long counts as outside all calls. A span is known only at its end.
constexpr uint64_t kUnclaimedNs = 5'000'000'000;
constexpr uint64_t kUnclaimedBySpansNs = 120'000'000'000;
// Samples of a long stretch are written in pieces of this length, which is how well a reader knows their times.
constexpr uint64_t kPieceNs = 250'000'000;

}  // namespace

class StackSource::TrackFeed : public sinks::Feed {
 public:
  TrackFeed(StackSource& source, Track& track, producer::RecordKind kind)
      : source_(source), track_(track), kind_(kind) {}

  void add(const sinks::PlacedRecord& placed) override {
    Ended ended = describe(placed);
    if (kind_ == producer::RecordKind::kStall) {
      const auto& stall = placed.record.valuesAs<producer::Stall>();
      ended.call.startNs = static_cast<uint64_t>(std::max(static_cast<double>(placed.startNs) + stall.startNs, 0.0));
      ended.call.elapsedNs = static_cast<uint64_t>(stall.elapsedNs);
      ended.isStall = true;
      claimAll(Reach::kStall, ended.call);
    } else if (kind_ == producer::RecordKind::kCall) {
      claimAll(Reach::kThread, ended.call);
      ended.waitsForLibrary = placed.causes != nullptr && 4 * (*placed.causes)[producer::kSleep] >= placed.elapsedNs;
    } else if (placed.trailer != nullptr && !placed.trailer->isFolded) {
      claimLinks(*placed.trailer);
    }
    track_.rule->add(ended.call.elapsedNs);
    ended.endClaim = source_.claims_.size();
    source_.ended_.push_back(ended);
  }

  void addExcerpt(const sinks::PlacedRecord& placed) override {
    Ended ended = describe(placed);
    claimLinks(*placed.trailer);
    ended.endClaim = source_.claims_.size();
    ended.isExcerpt = true;
    source_.ended_.push_back(ended);
  }

  void endRound(const sinks::Round& /*round*/, bool isFeedsLast) override {
    if (isFeedsLast) track_.leftOpen = std::exchange(track_.open, nullptr)->look();
  }

 private:
  [[nodiscard]] Ended describe(const sinks::PlacedRecord& placed) const {
    return {.track = &track_,
            .call = {.index = placed.record.call,
                     .startNs = placed.startNs,
                     .elapsedNs = placed.elapsedNs,
                     .key = placed.record.id()},
            .firstClaim = source_.claims_.size()};
  }

  void claimAll(Reach reach, const ProfiledCall& call) {
    const bool isPartlyWritten = call.index == track_.partlyWrittenCall;
    source_.claims_.push_back({.reach = reach,
                               .tid = track_.tid,
                               .fromNs = isPartlyWritten ? track_.writtenUntilNs : call.startNs,
                               .toNs = call.startNs + call.elapsedNs});
  }

  // A link of own code ran on the thread of the task around it, so this walks backwards, from outer links to inner.
  void claimLinks(const producer::Trailer& trailer) {
    using producer::LinkKind;
    const auto links = trailer.links();
    std::vector<std::pair<size_t, pid_t>> workers;  // with the index of the first link that ran on each
    for (size_t index = links.size(); index-- > 0;) {
      const producer::Link& link = links[index];
      while (!workers.empty() && index < workers.back().first) workers.pop_back();
      const auto claim = [&](Reach reach, pid_t tid) {
        source_.claims_.push_back({.reach = reach,
                                   .tid = tid,
                                   .fromNs = counters::growth(source_.originNs_, link.begunNs),
                                   .toNs = counters::growth(source_.originNs_, link.readyNs),
                                   .library = link.library});
      };
      if (link.isFolded) index -= link.inner;
      if (link.kind == LinkKind::kTask) workers.emplace_back(index - link.inner, link.tid);
      if (link.kind == LinkKind::kOwnCode) claim(Reach::kThread, workers.empty() ? track_.tid : workers.back().second);
      if (link.kind == LinkKind::kJob && link.tid != 0) claim(Reach::kJob, link.tid);
      if (link.library != nullptr && link.kind != LinkKind::kJob) claim(Reach::kLibrary, 0);
    }
  }

  StackSource& source_;
  Track& track_;
  producer::RecordKind kind_;
};

StackSource::StackSource(const StackOptions& options, ThreadSource& threads, const sinks::Sinks& sinks,
                         uint64_t originNs, TicksToNs toNs)
    : options_(options),
      sinks_(sinks),
      originNs_(originNs),
      toNs_(std::move(toNs)),
      sampler_(std::make_unique<stacks::Sampler>(options.frequency,
                                                 [&threads](pid_t tid) { return threads.numberOf(tid); })),
      children_(options.frequency, threads),
      holdings_(options.samplesAllocations ? std::make_unique<Holdings>() : nullptr) {}

sinks::KeepRule& StackSource::ruleOf(const producer::Scope& scope) {
  // Every stall is kept, as if it had a budget of nothing.
  const bool isStalls = scope.declaration.role == producer::Role::kStalls;
  return rules_.try_emplace(scope.id, isStalls ? 0 : scope.declaration.budgetNs).first->second;
}

void StackSource::watch(std::shared_ptr<producer::Channel> channel) {
  woken_.push_back(channel->thread().tid);
  watched_.push_back({.channel = std::move(channel)});
}

void StackSource::park(const producer::Channel& channel) {
  std::erase_if(watched_, [&](const Watched& thread) { return thread.channel.get() == &channel; });
  if (sampler_) sampler_->park(channel.thread().tid);
}

void StackSource::lookAtThreads(uint64_t nowNs) {
  for (const pid_t tid : std::exchange(woken_, {})) {
    if (sampler_) sampler_->unpark(tid);
  }
  std::erase_if(watched_,
                [](const Watched& thread) { return thread.channel->closedAt() != producer::Channel::kStillOpen; });
  activities_.clear();
  for (auto& [channel, knownSeries, frames] : watched_) {
    for (const producer::Series* series : channel->seriesFrom(knownSeries)) {
      ++knownSeries;
      if (series->kind == producer::RecordKind::kCall && series->scope->declaration.isFrames) frames.push_back(series);
    }
    stacks::Activity& activity = activities_.emplace_back();
    activity.tid = channel->thread().tid;
    activity.pollFd = channel->poll().fd();
    activity.loopTurns = channel->loopTurns().get();
    for (const producer::Series* series : frames) {
      activity.frames += series->begun.get();
      const uint64_t patienceNs = ruleOf(*series->scope).patienceNs();
      series->open.patienceNs.store(patienceNs, std::memory_order_relaxed);
      const auto call = series->open.look();
      if (!call) continue;
      const uint64_t ageNs = nowNs - std::min(nowNs, toNs_(call->start));
      if (ageNs >= activity.callAgeNs.value_or(UINT64_MAX)) continue;
      activity.callAgeNs = ageNs;
      activity.patienceNs = patienceNs;
    }
  }
}

std::optional<uint64_t> StackSource::tick(std::span<const producer::Spawn> spawns) {
  if (!sampler_) return std::nullopt;
  const uint64_t gapNs = sampler_->tick(activities_);
  if (holdings_) holdings_->tick(*sampler_);
  noteScripts();
  // In the /proc of another PID namespace, a child's id is a stranger's.
  if (sampler_->counts().areThreadsHidden) return gapNs;
  for (const producer::Spawn& spawn : spawns) children_.expect(spawn);
  return std::min(gapNs, sampleChildren().value_or(gapNs));
}

// No call gets a child's samples.
std::optional<uint64_t> StackSource::sampleChildren() {
  std::vector<stacks::Sample> samples;
  const auto waitNs = children_.tick(sampler_->table(), samples, sampler_->counts());
  for (stacks::Sample& sample : samples) {
    sample.timeNs = counters::growth(originNs_, sample.timeNs);
    ofChildren_.add(sample, 0);
  }
  return waitNs;
}

void StackSource::noteScripts() {
  const auto& functions = sampler_->table().contents().functions;
  for (; notedFunctions_ < functions.size(); ++notedFunctions_) {
    if (!functions[notedFunctions_].name.empty()) scripts_.addFunction(functions[notedFunctions_].name);
  }
}

std::unique_ptr<sinks::Feed> StackSource::open(const producer::Series& series) {
  const producer::Declaration& declaration = series.scope->declaration;
  if (!(series.hasCalls() && declaration.isFrames) && series.kind != producer::RecordKind::kStall) return nullptr;
  const bool hasSpans = series.kind == producer::RecordKind::kSpan;
  const uint64_t nextBit = uint64_t{1} << (spanScopes_.size() % 64);
  tracks_.push_back({.series = series.id + 1,
                     .tid = series.thread.tid,
                     .spanScope = hasSpans ? spanScopes_.try_emplace(series.scope->id, nextBit).first->second : 0,
                     .rule = &ruleOf(*series.scope),
                     .open = &series.open,
                     .library = declaration.library});
  return std::make_unique<TrackFeed>(*this, tracks_.back(), series.kind);
}

const os::Library* StackSource::outermostLibraryOf(uint32_t stack) {
  const auto& [modules, functions, nodes] = sampler_->table().contents();
  const os::Library* outermost = nullptr;
  for (; stack != 0; stack = nodes[stack - 1].caller) {
    const uint32_t module = functions[nodes[stack - 1].function].module;
    if (module == 0) continue;
    const auto [known, isNew] = libraries_.try_emplace(module);
    if (isNew) known->second = os::libraryAt(modules[module - 1].path);
    if (known->second != nullptr) outermost = known->second;
  }
  return outermost;
}

void StackSource::holdSamples() {
  sampler_->collect();
  const std::vector<stacks::Sample> samples = sampler_->takeSamples();
  if (samples.empty()) return;
  const auto shifts = os::immortal<producer::PoolLedger>().shiftsSince(samples.front().timeNs);
  for (const stacks::Sample& sample : samples)
    history_.add(sample, originNs_, outermostLibraryOf(sample.stack), shifts);
}

void StackSource::gather(Profile& into, const Ended& ended, bool isAlone) {
  Track& track = *ended.track;
  Claimant claimant{.serial = ++claimants_, .spanScope = track.spanScope, .isAlone = isAlone};
  for (Claim claim : std::span(claims_).subspan(ended.firstClaim, ended.endClaim - ended.firstClaim)) {
    // A stall may lie in a span that has yet to end, so it must leave the samples for that span to own.
    claimant.mayOwn = claim.reach != Reach::kStall || spanScopes_.empty();
    if (const os::Library* entered = history_.gather(into, claim, claimant)) track.library = entered;
    if (!ended.waitsForLibrary || track.library == nullptr) continue;
    claim.reach = Reach::kLibrary;
    claim.library = track.library;
    history_.gather(into, claim, claimant);
  }
}

// One profile would not say when each sample was taken, so the samples that a long stall owns are written in pieces.
// It does not own those that were counted as unclaimed while it lasted, and they stay in the first piece.
void StackSource::writeStall(const Ended& ended, ProfileBlock& block) {
  Claim claim = claims_[ended.firstClaim];
  const uint64_t endNs = claim.toNs;
  claim.toNs = std::max(claim.fromNs + kPieceNs, endNs - std::min(endNs, kUnclaimedNs));
  for (ProfiledCall soFar = ended.call; claim.fromNs < endNs; claim.toNs += kPieceNs) {
    claim.toNs = std::min(claim.toNs, endNs);
    Profile piece;
    history_.gather(piece, claim, {.serial = ++claimants_, .isAlone = claim.fromNs == soFar.startNs});
    soFar.elapsedNs = claim.toNs - soFar.startNs;
    piece.writeCall(block, claim.toNs < endNs ? ProfileKind::kOpenCall : ProfileKind::kCall, ended.track->series,
                    soFar);
    claim.fromNs = claim.toNs;
  }
}

// Calls claim samples in the order of their ends. Each thread's are in that order already, but a span may hold the
// calls of a worker. Stalls come last, since they must know which samples lie in frames.
void StackSource::orderEnded() {
  if (spanScopes_.empty()) return;
  const auto placeOf = [](const Ended& ended) {
    return std::tuple(ended.isStall, ended.call.startNs + ended.call.elapsedNs, ended.firstClaim);
  };
  if (!std::ranges::is_sorted(ended_, {}, placeOf)) std::ranges::sort(ended_, {}, placeOf);
}

void StackSource::judge(const Ended& ended, ProfileBlock& block) {
  Track& track = *ended.track;
  const ProfiledCall& call = ended.call;
  const bool isAffordable = credit_.bytes() > static_cast<double>(block.bytes.size());
  const bool isUnusual = track.rule->isUnusual(call.elapsedNs);
  bool keepsOwn = options_.keepsAll || (isUnusual && isAffordable);
  if (ended.isExcerpt) {
    if (keepsOwn) track.partlyWrittenSpans.insert(call.index);
  } else {
    const bool isPartlyWritten =
        call.index == track.partlyWrittenCall || track.partlyWrittenSpans.erase(call.index) > 0;
    keepsOwn |= track.rule->joinsLongest(call.elapsedNs) || isPartlyWritten;
  }
  if (keepsOwn && ended.isStall && spanScopes_.empty()) {
    writeStall(ended, block);
    return;
  }
  if (keepsOwn) {
    Profile own;
    gather(own, ended, true);
    own.writeCall(block, ended.isExcerpt ? ProfileKind::kOpenCall : ProfileKind::kCall, track.series, call);
    return;
  }
  Profile& totals = isUnusual ? track.crowdedOut : track.ordinary;
  if (!ended.isExcerpt) totals.countCall(call);
  gather(totals, ended, false);
}

void StackSource::writeOpenCalls(uint64_t nowNs, ProfileBlock& block) {
  // The innermost comes first, so that it owns its samples.
  std::multimap<uint64_t, std::pair<Track*, producer::OpenCall::Seen>, std::greater<>> byStart;
  for (Track& track : tracks_) {
    if (const auto open = track.open != nullptr ? track.open->look() : track.leftOpen)
      byStart.emplace(open->start, std::pair(&track, *open));
  }
  for (const auto& [start, open] : byStart) writeOpenCall(*open.first, open.second, nowNs, block);
}

void StackSource::writeOpenCall(Track& track, const producer::OpenCall::Seen& open, uint64_t nowNs,
                                ProfileBlock& block) {
  const uint64_t startNs = toNs_(open.start);
  const uint64_t fromNs = open.call == track.partlyWrittenCall ? track.writtenUntilNs : startNs;
  if (nowNs < fromNs + (track.open == nullptr ? 0 : kOpenCallGapNs)) return;
  Profile part;
  history_.gather(part, {.tid = track.tid, .fromNs = fromNs, .toNs = nowNs}, {.serial = ++claimants_});
  part.writeCall(block, ProfileKind::kOpenCall, track.series,
                 {.index = open.call, .startNs = startNs, .elapsedNs = nowNs - startNs, .key = open.key});
  track.partlyWrittenCall = open.call;
  track.writtenUntilNs = nowNs;
}

// These samples may span minutes. They are written in pieces, so that a reader can still tell when each was taken.
void StackSource::writeLastUnclaimed(uint64_t nowNs, ProfileBlock& block) {
  for (uint64_t untilNs = nowNs - std::min(nowNs, kUnclaimedBySpansNs); untilNs < nowNs; untilNs += kPieceNs) {
    history_.expire(outside_, untilNs);
    outside_.writeTotals(block, ProfileKind::kOutside, 0);
  }
  history_.expire(outside_, UINT64_MAX);
}

void StackSource::describeNews(const sinks::Round& round) {
  noteScripts();
  const auto additions = inFile_.takeAdditions();
  if (!additions.functions.empty() || !additions.nodes.empty()) sinks_.describe(describeStacks(additions));
  for (const auto& [script, entry] : scripts_.takeEntries()) sinks_.describe(entry, "map " + script);
  const stacks::Sampler::Counts& counts = sampler_->counts();
  if (describedCounts_ && (!round.isThorough || describedCounts_ == counts)) return;
  describedCounts_ = counts;
  sinks_.describe(sinks::JsonObject()
                      .text("type", "sampler")
                      .number("frequency", options_.frequency)
                      .number("lost", counts.lost)
                      .number("byPerf", counts.byPerf)
                      .number("byTimer", counts.byTimer)
                      .number("unsampled", counts.unsampled)
                      .number("sleepsUnseen", counts.sleepsUnseen)
                      .text("sleepsError", counts.sleepsError != 0 ? os::describeErrno(counts.sleepsError) : "")
                      .flag("isKernelHidden", counts.isKernelHidden)
                      .flag("areThreadsHidden", counts.areThreadsHidden)
                      .flag("samplesAllocations", holdings_ != nullptr)
                      .text("allocationsProblem", holdings_ ? holdings_->problem() : "")
                      .str(),
                  "sampler");
}

// Keeps a long-running service from filling the stack table. No profile is held by now, so only the latest samples and
// the holdings still refer to it.
void StackSource::beginPart() {
  inFile_ = {};
  if (!sampler_->table().isHalfFull()) return;
  stacks::StackExcerpt inUse;
  const auto renumber = [&](uint32_t stack) { return inUse.numberOf(sampler_->table().contents(), stack); };
  history_.renumberStacks(renumber);
  if (holdings_) holdings_->renumberStacks(renumber);
  sampler_->replaceTable(stacks::StackTable(inUse.takeAdditions()));
  notedFunctions_ = sampler_->table().contents().functions.size();
  libraries_.clear();
}

void StackSource::endRound(const sinks::Round& round) {
  if (round.occasion == sinks::Round::Occasion::kReading || !sampler_) return;
  holdSamples();
  if (round.isLast()) sampleChildren();
  children_.describe(round, sinks_);
  credit_.advanceTo(round.nowNs);

  ProfileBlock block{.bytes = "", .numberInFile = [this](uint32_t stack) {
                       return inFile_.numberOf(sampler_->table().contents(), stack);
                     }};
  for (auto& [scope, rule] : rules_) rule.refresh();
  orderEnded();
  for (const Ended& ended : ended_) judge(ended, block);
  ended_.clear();
  claims_.clear();
  writeOpenCalls(round.nowNs, block);
  const bool areTotalsDue =
      round.isLast() || round.endsPart ||
      (round.isThorough && (credit_.bytes() > 0 || round.nowNs - totalsWrittenAtNs_ > kThriftyTotalsGapNs));
  for (Track& track : tracks_) {
    if (!areTotalsDue && track.open != nullptr) continue;
    track.ordinary.writeTotals(block, ProfileKind::kOrdinary, track.series);
    track.crowdedOut.writeTotals(block, ProfileKind::kCrowdedOut, track.series);
  }
  std::erase_if(tracks_, [](const Track& track) { return track.open == nullptr; });
  const uint64_t unclaimedNs = spanScopes_.empty() ? kUnclaimedNs : kUnclaimedBySpansNs;
  history_.expire(outside_, round.nowNs - std::min(round.nowNs, unclaimedNs));
  if (round.isLast()) writeLastUnclaimed(round.nowNs, block);
  if (areTotalsDue) {
    outside_.writeTotals(block, ProfileKind::kOutside, 0);
    ofChildren_.writeTotals(block, ProfileKind::kOutside, 0);
    totalsWrittenAtNs_ = round.nowNs;
  }

  const std::string held = holdings_ ? holdings_->describe(round, *sampler_, block.numberInFile) : "";
  describeNews(round);
  credit_.spend(block.bytes.size() + held.size());
  if (!held.empty()) sinks_.addBlock(sinks::BlockType::kHoldings, held, round);
  if (!block.bytes.empty()) sinks_.addBlock(sinks::BlockType::kProfiles, block.bytes, round);
  if (round.endsPart) beginPart();
  if (round.isLast()) stop();
}

}  // namespace framescope::sources
