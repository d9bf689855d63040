#include "producer/trail.h"

#include <algorithm>
#include <utility>

#include "counters/usage.h"

namespace framescope::producer {

namespace {

constexpr size_t kMostTotals = 24;

}  // namespace

void Trail::restart(uint64_t startNs) {
  startNs_ = splitUntilNs_ = startNs;
  nestedNs_ = 0;
  coarse_ = firstRun_ = {};
  links_.clear();
  texts_.clear();
  totals_.clear();
  isFolded_ = false;
}

uint64_t Trail::endOfRun(uint64_t run) const {
  uint64_t endNs = splitUntilNs_;
  for (size_t left = links_.size(); left > 0; left -= 1U + links_[left - 1].inner) {
    const Link& link = links_[left - 1];
    if (link.kind != LinkKind::kOwnCode) continue;
    if (link.lastRun < run) break;
    endNs = link.endNs;
  }
  return endNs;
}

bool Trail::hasRoomFor(std::string_view text, const Trail* inner) const {
  const size_t innerLinks = inner != nullptr ? 1 + inner->links_.size() : 0;
  const size_t innerBytes = inner != nullptr ? inner->texts_.size() : 0;
  return links_.size() + innerLinks < kMostLinks && texts_.size() + innerBytes + text.size() <= kMostTextBytes;
}

void Trail::splitUntil(uint64_t untilNs, const Causes& causes) {
  if (untilNs > splitUntilNs_) coarse_ += causes.scaledTo(untilNs - std::exchange(splitUntilNs_, untilNs));
}

void Trail::addOwnCode(const Link& code) {
  if (code.startNs == startNs_) firstRun_ = code.causes;
  splitUntil(code.startNs, Causes::only(kEventLoop));
  const uint64_t coarseNs = counters::growth(splitUntilNs_ + std::exchange(nestedNs_, 0), code.endNs);
  splitUntil(code.endNs, code.causes);
  if (links_.empty() || links_.back().kind != LinkKind::kOwnCode || links_.back().endNs != code.startNs) {
    links_.emplace_back(code).coarseNs = coarseNs;
    return;
  }
  Link& last = links_.back();
  last.readyNs = last.endNs = code.endNs;
  last.lastRun = code.lastRun;
  last.causes += code.causes;
  last.coarseNs += coarseNs;
}

void Trail::addWithinOwnCode(Link link, std::string_view text, const Trail* inner) {
  if (link.kind == LinkKind::kCall && link.startNs >= splitUntilNs_) {
    link.coarseNs = link.endNs - link.startNs;
    nestedNs_ += link.coarseNs;
  }
  append(link, text, inner);
}

Causes Trail::workOf(const Link& link, const Trail* inner) const {
  if (inner == nullptr) return Causes::only(kAwaited);
  if (link.kind == LinkKind::kTask) return inner->coarse_.seenFromAfar();
  Causes rest = inner->coarse_;
  if (inner->startNs_ >= splitUntilNs_) return rest;
  for (size_t cause = 0; cause < kCauses; ++cause) rest[cause] = counters::growth(inner->firstRun_[cause], rest[cause]);
  return rest;
}

void Trail::addWait(Link link, std::string_view text, const Trail* inner) {
  link.coarseNs = counters::growth(splitUntilNs_, link.endNs);
  const auto throttledInPart = [&](Causes causes) {
    if (link.throttledNs == 0) return causes;
    causes = causes.scaledTo(counters::growth(link.throttledNs, link.readyNs - link.startNs));
    causes[kThrottled] += link.throttledNs;
    return causes;
  };
  splitUntil(link.startNs, Causes::only(kAwaited));
  splitUntil(link.begunNs, throttledInPart(Causes::only(kThreadPool)));
  splitUntil(link.readyNs, throttledInPart(workOf(link, inner)));
  splitUntil(link.endNs, link.causes);
  append(link, text, inner);
}

void Trail::push(Link link, std::string_view text) {
  link.textAt = static_cast<uint16_t>(texts_.size());
  link.textBytes = static_cast<uint16_t>(text.size());
  texts_ += text;
  links_.push_back(link);
}

void Trail::append(Link link, std::string_view text, const Trail* inner) {
  // An inner trail that is too long even for an empty trail keeps only its coarse split.
  const bool keepsInner = inner != nullptr && hasRoomFor(text, inner);
  if (keepsInner) {
    for (const Link& each : inner->links_)
      push(each, std::string_view(inner->texts_).substr(each.textAt, each.textBytes));
    link.inner = static_cast<uint8_t>(inner->links_.size());
  }
  link.isFolded = inner != nullptr && (inner->isFolded_ || !keepsInner);
  if (link.kind == LinkKind::kTask && inner != nullptr) {
    // The worker's time becomes a call without a scope, so the task's own link has only the waits.
    push({.startNs = link.begunNs,
          .begunNs = link.begunNs,
          .readyNs = link.readyNs,
          .endNs = link.readyNs,
          .causes = inner->coarse_,
          .tid = link.tid,
          .inner = link.inner,
          .kind = LinkKind::kCall,
          .isFolded = std::exchange(link.isFolded, false)},
         "");
    ++link.inner;
  }
  push(link, text);
}

void Trail::fold() {
  for (size_t left = links_.size(); left > 0; left -= 1U + links_[left - 1].inner) {
    const Link& link = links_[left - 1];
    const bool isCall = link.kind == LinkKind::kCall;
    const std::string_view text = std::string_view(texts_).substr(link.textAt, isCall ? 0 : link.textBytes);
    const std::string_view name = text.substr(0, text.find('\0'));
    const uint16_t scope = isCall ? link.call.scope : 0;
    const auto alike = std::ranges::find_if(totals_, [&](const Total& total) {
      return total.kind == link.kind && total.scope == scope && total.name == name;
    });
    if (alike != totals_.end()) {
      alike->ns += link.coarseNs;
    } else if (totals_.size() < kMostTotals) {
      totals_.push_back({.kind = link.kind, .scope = scope, .name = std::string(name), .ns = link.coarseNs});
    }
  }
  links_.clear();
  texts_.clear();
  isFolded_ = true;
}

void Trail::finish(uint64_t endNs) {
  splitUntil(endNs, Causes::only(kEventLoop));
  if (!isFolded_) return;
  fold();
  for (const auto& [kind, scope, name, ns] : totals_) {
    const uint64_t untilNs = startNs_ + ns;
    push({.startNs = startNs_,
          .begunNs = startNs_,
          .readyNs = untilNs,
          .endNs = untilNs,
          .call = {.scope = scope},
          .kind = kind},
         name);
  }
}

}  // namespace framescope::producer
