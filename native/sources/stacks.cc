#include "sources/stacks.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "os/system_calls.h"

namespace framescope::sources {

namespace {

using sinks::ProfileKind;

// Profiles may take 4 MB at once, and then 36 MB an hour. Past that, only each scope's longest calls keep their own.
constexpr double kBytesPerNs = 10e3 / 1e9;
constexpr uint64_t kThriftyTotalsGapNs = 60'000'000'000;
// A call that stays open has its samples written this often, since it may never end.
constexpr uint64_t kOpenCallGapNs = 500'000'000;
// A sample that no call has taken after this long counts as outside all calls. A span is known only at its end.
constexpr uint64_t kUnclaimedNs = 5'000'000'000;
constexpr uint64_t kUnclaimedBySpansNs = 120'000'000'000;

}  // namespace

class StackSource::TrackFeed : public sinks::Feed {
 public:
  TrackFeed(std::vector<Ended>& ended, Track& track, producer::SeriesKind kind)
      : ended_(ended), track_(track), kind_(kind) {}

  void add(const sinks::PlacedRecord& placed) override {
    const producer::Record& record = placed.record;
    ProfiledCall call{.index = record.call,
                      .startNs = placed.startNs,
                      .elapsedNs = placed.elapsedNs,
                      .key = {.type = record.keyType, .bits = record.key}};
    Reach reach = kind_ == producer::SeriesKind::kAsync ? Reach::kSpan : Reach::kFrame;
    if (kind_ == producer::SeriesKind::kTimed) {
      const double startNs = static_cast<double>(placed.startNs) + std::bit_cast<double>(record.values()[0]);
      call.startNs = static_cast<uint64_t>(std::max(startNs, 0.0));
      call.elapsedNs = static_cast<uint64_t>(std::bit_cast<double>(record.values()[1]));
      reach = Reach::kStall;
    } else if (reach == Reach::kFrame && placed.causes != nullptr) {
      if (4 * (*placed.causes)[producer::kSleep] >= placed.elapsedNs) reach = Reach::kWaitingFrame;
    }
    track_.rule->add(call.elapsedNs);
    ended_.push_back({.track = &track_, .call = call, .reach = reach});
  }

  void endRound(const sinks::Round& /*round*/, bool isFeedsLast) override {
    if (isFeedsLast) track_.leftOpen = std::exchange(track_.open, nullptr)->look();
  }

 private:
  std::vector<Ended>& ended_;
  Track& track_;
  producer::SeriesKind kind_;
};

StackSource::StackSource(const StackOptions& options, ThreadSource& threads, const sinks::Sinks& sinks,
                         uint64_t originNs, TicksToNs toNs)
    : options_(options),
      sinks_(sinks),
      originNs_(originNs),
      toNs_(std::move(toNs)),
      sampler_(std::make_unique<stacks::Sampler>(options.frequency,
                                                 [&threads](pid_t tid) { return threads.numberOf(tid); })) {}

KeepRule& StackSource::ruleOf(const producer::Scope& scope) {
  // Every stall is kept, as if it had a budget of nothing.
  const bool isStalls = scope.declaration.role == producer::Role::kStalls;
  return rules_.try_emplace(scope.id, isStalls ? 0 : scope.declaration.budgetNs).first->second;
}

void StackSource::lookAtThreads(uint64_t nowNs) {
  std::erase_if(watched_,
                [](const Watched& thread) { return thread.channel->closedAt() != producer::Channel::kStillOpen; });
  activities_.clear();
  for (auto& [channel, knownSeries, frames] : watched_) {
    for (const producer::Series* series : channel->seriesFrom(knownSeries)) {
      ++knownSeries;
      if (series->kind == producer::SeriesKind::kSync && series->scope->declaration.isFrames) frames.push_back(series);
    }
    stacks::Activity& activity = activities_.emplace_back();
    activity.tid = channel->thread().tid;
    activity.pollFd = channel->pollFd();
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

std::optional<uint64_t> StackSource::tick() {
  if (!sampler_) return std::nullopt;
  const uint64_t gapNs = sampler_->tick(activities_);
  noteScripts();
  return gapNs;
}

void StackSource::noteScripts() {
  const auto& functions = sampler_->table().contents().functions;
  for (; notedFunctions_ < functions.size(); ++notedFunctions_) {
    if (!functions[notedFunctions_].name.empty()) scripts_.addFunction(functions[notedFunctions_].name);
  }
}

std::unique_ptr<sinks::Feed> StackSource::open(const producer::Series& series) {
  const producer::Declaration& declaration = series.scope->declaration;
  const bool hasCalls = series.kind == producer::SeriesKind::kSync || series.kind == producer::SeriesKind::kAsync;
  const bool hasStalls = series.kind == producer::SeriesKind::kTimed && declaration.role == producer::Role::kStalls;
  if (!(hasCalls && declaration.isFrames) && !hasStalls) return nullptr;
  const bool hasSpans = series.kind == producer::SeriesKind::kAsync;
  const uint64_t nextBit = uint64_t{1} << (spanScopes_.size() % 64);
  tracks_.push_back({.series = series.id + 1,
                     .thread = series.thread.number,
                     .spanScope = hasSpans ? spanScopes_.try_emplace(series.scope->id, nextBit).first->second : 0,
                     .rule = &ruleOf(*series.scope),
                     .open = &series.open});
  return std::make_unique<TrackFeed>(ended_, tracks_.back(), series.kind);
}

void StackSource::judge(const Ended& ended, ProfileBlock& block) {
  const auto& [track, call, reach] = ended;
  const bool isPartlyWritten = call.index == track->partlyWrittenCall;
  Claim claim{.thread = track->thread,
              .fromNs = isPartlyWritten ? track->writtenUntilNs : call.startNs,
              .toNs = call.startNs + call.elapsedNs,
              .reach = reach,
              .spanScope = track->spanScope,
              // A stall may lie in a span that has yet to end.
              .mayOwn = reach != Reach::kStall || spanScopes_.empty()};
  const bool isUnusual = track->rule->isUnusual(call.elapsedNs);
  const bool isAffordable = creditBytes_ > static_cast<double>(block.bytes.size());
  if (track->rule->joinsLongest(call.elapsedNs) || isPartlyWritten || options_.keepsAll ||
      (isUnusual && isAffordable)) {
    Profile own;
    history_.gather(own, claim);
    own.writeCall(block, ProfileKind::kCall, track->series, call);
    return;
  }
  Profile& totals = isUnusual ? track->crowdedOut : track->ordinary;
  totals.countCall(call);
  claim.isAlone = false;
  history_.gather(totals, claim);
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
  history_.gather(part, {.thread = track.thread, .fromNs = fromNs, .toNs = nowNs});
  part.writeCall(block, ProfileKind::kOpenCall, track.series,
                 {.index = open.call, .startNs = startNs, .elapsedNs = nowNs - startNs, .key = open.key});
  track.partlyWrittenCall = open.call;
  track.writtenUntilNs = nowNs;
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
                      .str(),
                  "sampler");
}

// No profile is held by now, so only the latest samples still refer to the table. A service would fill it for good.
void StackSource::beginPart() {
  inFile_ = {};
  if (!sampler_->table().isHalfFull()) return;
  stacks::StackExcerpt inUse;
  history_.renumberStacks([&](uint32_t stack) { return inUse.numberOf(sampler_->table().contents(), stack); });
  sampler_->replaceTable(stacks::StackTable(inUse.takeAdditions()));
  notedFunctions_ = sampler_->table().contents().functions.size();
}

void StackSource::endRound(const sinks::Round& round) {
  if (round.occasion == sinks::Round::Occasion::kReading || !sampler_) return;
  sampler_->collect();
  history_.add(sampler_->takeSamples(), originNs_);
  const auto passedNs = static_cast<double>(round.nowNs - std::exchange(creditedAtNs_, round.nowNs));
  creditBytes_ = std::min(kMostCreditBytes, creditBytes_ + (kBytesPerNs * passedNs));

  ProfileBlock block{.bytes = "", .numberInFile = [this](uint32_t stack) {
                       return inFile_.numberOf(sampler_->table().contents(), stack);
                     }};
  for (auto& [scope, rule] : rules_) rule.refresh();
  // Each thread's calls are in the order of their ends, which is the order in which they claim samples.
  for (const Ended& ended : ended_) judge(ended, block);
  ended_.clear();
  writeOpenCalls(round.nowNs, block);
  const bool areTotalsDue =
      round.isLast() || round.endsPart ||
      (round.isThorough && (creditBytes_ > 0 || round.nowNs - totalsWrittenAtNs_ > kThriftyTotalsGapNs));
  for (Track& track : tracks_) {
    if (!areTotalsDue && track.open != nullptr) continue;
    track.ordinary.writeTotals(block, ProfileKind::kOrdinary, track.series);
    track.crowdedOut.writeTotals(block, ProfileKind::kCrowdedOut, track.series);
  }
  std::erase_if(tracks_, [](const Track& track) { return track.open == nullptr; });
  const uint64_t unclaimedNs = spanScopes_.empty() ? kUnclaimedNs : kUnclaimedBySpansNs;
  history_.expire(outside_, round.isLast() ? UINT64_MAX : round.nowNs - std::min(round.nowNs, unclaimedNs));
  if (areTotalsDue) {
    outside_.writeTotals(block, ProfileKind::kOutside, 0);
    totalsWrittenAtNs_ = round.nowNs;
  }

  describeNews(round);
  creditBytes_ -= static_cast<double>(block.bytes.size());
  if (!block.bytes.empty()) sinks_.addBlock(sinks::BlockType::kProfiles, block.bytes, round);
  if (round.endsPart) beginPart();
  if (round.isLast()) stop();
}

}  // namespace framescope::sources
