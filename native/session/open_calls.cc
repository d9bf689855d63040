#include "session/open_calls.h"

#include <algorithm>
#include <utility>

#include "sinks/json.h"

namespace framescope::session {

namespace {

// A program that leaks calls has thousands open. Its innermost calls and its oldest spans say the most.
constexpr size_t kMostOfEachKind = 100;

void appendCalls(std::string& bytes, std::vector<UnendedCall> calls) {
  std::ranges::sort(calls, {}, &UnendedCall::startNs);
  const auto isSpan = [](const UnendedCall& call) { return call.series->kind == producer::RecordKind::kSpan; };
  auto syncLeft = calls.size() - static_cast<size_t>(std::ranges::count_if(calls, isSpan));
  size_t spans = 0;
  for (const UnendedCall& call : calls) {
    if ((isSpan(call) ? ++spans : syncLeft--) > kMostOfEachKind) continue;
    const std::string key = sinks::keyText(call.key, call.index);
    sinks::appendVarints(bytes, {call.series->id, call.index, call.startNs, call.holdsThread ? 1U : 0U, key.size()});
    bytes += key;
    sinks::appendVarints(bytes, {call.labels.size()});
    bytes += call.labels;
  }
}

}  // namespace

void OpenCallLog::addLeft(const std::vector<UnendedCall>& calls, const sinks::Round& round, const sinks::Sinks& sinks) {
  if (calls.empty()) return;
  std::string payload;
  sinks::appendVarints(payload, {sinks::kLeftOpen, 0});
  appendCalls(payload, calls);
  sinks.addBlock(sinks::BlockType::kOpenCalls, payload, round);
}

void OpenCallLog::addOpen(const std::vector<UnendedCall>& calls) { appendCalls(open_, calls); }

void OpenCallLog::endRound(uint64_t loopStuckNs, const sinks::Round& round, const sinks::Sinks& sinks) {
  const std::string open = std::exchange(open_, {});
  const bool isStuck = loopStuckNs > 0;
  const bool hasChanged = open != written_ || isStuck != wasStuck_;
  // The list is repeated each second, for a reader of the last stretch alone.
  const bool isDueAgain = round.isThorough && (isStuck || !open.empty());
  if (!hasChanged && !isDueAgain) return;
  written_ = open;
  wasStuck_ = isStuck;
  std::string payload;
  sinks::appendVarints(payload, {sinks::kStillOpen, loopStuckNs});
  sinks.addBlock(sinks::BlockType::kOpenCalls, payload + open, round);
}

}  // namespace framescope::session
