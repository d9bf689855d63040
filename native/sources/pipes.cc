#include "sources/pipes.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "sinks/json.h"

namespace framescope::sources {

namespace {

// No round number, so that the looks do not keep step with the frames.
constexpr uint64_t kLeastLookGapNs = 13'000'000;
// The gap is at least this many times what the looks took.
constexpr uint64_t kGapPerLookCost = 100;
// A child that is killed in its sleep runs for a moment before it is gone.
constexpr uint64_t kDyingNs = 200'000'000;

}  // namespace

void PipeSource::Child::describe(const sinks::Sinks& sinks) const {
  for (const auto& [descriptor, own] : blocked) {
    sinks.describe(sinks::JsonObject()
                       .text("type", "blocked")
                       .number("pid", pipes.pid())
                       .number("descriptor", descriptor)
                       .number("ns", own.ns)
                       .flag("isStill", seenAtNs - own.lastNs <= kDyingNs)
                       .str());
  }
}

void PipeSource::Stage::look(uint64_t nowNs) {
  using State = os::PipedChild::State;
  const uint64_t startNs = std::exchange(lookedAtNs, nowNs);
  std::optional<State> state;
  for (Child& child : children) {
    const auto own = child.hasEnded ? std::nullopt : child.pipes.look();
    child.hasEnded = !own;
    if (!own) continue;
    // A stage is busy while any of its children is.
    if (state != State::kBusy && (own->state != State::kStarved || !state)) state = own->state;
    child.seenAtNs = nowNs;
    if (own->blockedOn >= 0) {
      Blocked& blocked = child.blocked[own->blockedOn];
      blocked = {.ns = blocked.ns + nowNs - std::min(nowNs, startNs), .lastNs = nowNs};
    }
  }
  if (!state || nowNs <= startNs) return;
  if (!unwritten.empty() && unwritten.back().state == *state && unwritten.back().endNs == startNs) {
    unwritten.back().endNs = nowNs;
  } else {
    unwritten.push_back({.state = *state, .startNs = startNs, .endNs = nowNs});
  }
}

std::optional<uint64_t> PipeSource::look(uint64_t nowNs) {
  for (const auto& [scope, child] : intake_.takeChildren()) {
    Stage& stage = stages_[scope];
    if (!stage.series) stage.series = intake_.processSeries(*scope, producer::RecordKind::kInterval);
    if (stage.children.empty()) stage.lookedAtNs = nowNs;
    stage.children.push_back({.pipes = child});
  }
  if (std::ranges::all_of(stages_, [](const auto& each) { return each.second.children.empty(); })) return std::nullopt;
  if (nowNs >= dueNs_) {
    const uint64_t beforeNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0);
    for (auto& [scope, stage] : stages_) stage.look(nowNs);
    const uint64_t costNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(beforeNs) - beforeNs;
    dueNs_ = nowNs + std::max(kLeastLookGapNs, kGapPerLookCost * costNs);
  }
  return dueNs_ - nowNs;
}

void PipeSource::gather(const sinks::Round& round, const sinks::Sinks& sinks) {
  for (auto& [scope, stage] : stages_) {
    if (!stage.feeds) stage.feeds = sinks.open(*stage.series);
    for (const auto& [state, startNs, endNs] : std::exchange(stage.unwritten, {})) {
      producer::Record record{};
      record.setBody(producer::Interval{static_cast<uint64_t>(state)});
      record.call = stage.written++;
      stage.feeds->add({.record = record, .startNs = startNs, .elapsedNs = endNs - startNs});
    }
    stage.feeds->endRound(round, round.isLast());
    for (const Child& child : stage.children) {
      if (round.isThorough || child.hasEnded) child.describe(sinks);
    }
    std::erase_if(stage.children, [](const Child& child) { return child.hasEnded; });
  }
}

}  // namespace framescope::sources
