#include "sources/pipes.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"

namespace framescope::sources {

namespace {

// No round number, so that the looks do not keep step with the frames.
constexpr uint64_t kLeastLookGapNs = 13'000'000;
// The gap is at least this many times what the looks took.
constexpr uint64_t kGapPerLookCost = 100;

}  // namespace

void PipeSource::Stage::look(uint64_t nowNs) {
  using State = os::PipedChild::State;
  std::optional<State> state;
  std::erase_if(children, [&](const os::PipedChild& child) {
    const auto own = child.look();
    // A stage is busy while any of its children is.
    if (own && state != State::kBusy && (own != State::kStarved || !state)) state = own;
    return !own;
  });
  const uint64_t startNs = std::exchange(lookedAtNs, nowNs);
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
    stage.children.push_back(child);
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
  }
}

}  // namespace framescope::sources
