#include "producer/linker.h"

#include <algorithm>
#include <utility>

#include "counters/usage.h"
#include "os/clock.h"

namespace framescope::producer {

namespace {

Link linkOf(LinkKind kind, uint64_t startNs, uint64_t endNs) {
  return {.startNs = startNs, .begunNs = startNs, .readyNs = endNs, .endNs = endNs, .kind = kind};
}

}  // namespace

std::optional<uint32_t> Linker::parentOf(uint32_t slot) const {
  const Span& span = spans_[slot];
  const bool isThere = span.parentSerial != 0 && spans_[span.parent].serial == span.parentSerial;
  return isThere ? std::optional(span.parent) : std::nullopt;
}

std::vector<Linker::Running>::iterator Linker::findRunning(uint32_t slot) {
  return std::ranges::find(running_, slot, &Running::slot);
}

void Linker::open(uint32_t slot, std::optional<uint32_t> parent, CallRef call, const os::Library* library,
                  const Moment& now) {
  drop(slot);
  if (spans_.size() <= slot) spans_.resize(slot + 1U);
  Span& span = spans_[slot];
  span.parent = parent.value_or(0);
  span.parentSerial = parent && isOpen(*parent) ? spans_[*parent].serial : 0;
  span.trail.restart(now.atNs);
  span.call = call;
  span.library = library;
  span.serial = ++serials_;
  const uint64_t awakeNs = turns_ != nullptr ? turns_->awakeNs(now.atNs) : 0;
  span.awakeNs = awakeNs >= kStallNs ? awakeNs : 0;
  start(slot, now);
}

void Linker::start(uint32_t slot, const Moment& now) {
  if (!std::exchange(isRunning_, true)) runningSinceNs_ = now.atNs;
  spans_[slot].callback = flow_.callback;
  running_.push_back({.slot = slot, .since = now});
  paused_.reset();
}

void Linker::stop(std::vector<Running>::iterator first, std::vector<Running>::iterator last, const Moment& now) {
  for (auto each = first; each != last; ++each) {
    Link code = linkOf(LinkKind::kOwnCode, each->since.atNs, std::max(now.atNs, each->since.atNs));
    code.causes = ThreadAccount::split(each->since, now);
    code.awakeNs = std::exchange(spans_[each->slot].awakeNs, 0);
    code.lastRun = static_cast<uint64_t>(flow_.run);
    withRoom(each->slot, "", nullptr).addOwnCode(code);
    spans_[each->slot].groupThrottledNs = now.totals.waits.groupThrottledNs;
  }
  running_.erase(first, last);
  if (running_.empty() && std::exchange(isRunning_, false)) ranNs_ += counters::growth(runningSinceNs_, now.atNs);
}

void Linker::run(std::optional<uint32_t> given, uint64_t sinceRun) {
  const auto paused = std::exchange(paused_, std::nullopt);
  const uint32_t slot = given.value_or(UINT32_MAX);
  if (!isOpen(slot) && running_.empty()) return;
  const Moment now = account_.recent(os::monotonicNs());
  if (const auto below = findRunning(slot); below != running_.end()) {
    stop(below + 1, running_.end(), now);
    return;
  }
  stop(running_.begin(), running_.end(), now);
  if (!isOpen(slot)) return;
  const bool goesOn = paused && paused->slot == slot && spans_[slot].callback == flow_.callback &&
                      spans_[slot].trail.splitUntilNs() == paused->since.atNs;
  explainGap(slot, sinceRun, now);
  start(slot, goesOn ? paused->since : now);
}

void Linker::endCallback() {
  if (running_.empty()) return;
  const Running innermost{.slot = running_.back().slot, .since = account_.recent(os::monotonicNs())};
  stop(running_.begin(), running_.end(), innermost.since);
  paused_ = innermost;
}

void Linker::explainGap(uint32_t slot, uint64_t sinceRun, const Moment& now) {
  const Span& span = spans_[slot];
  if (turns_ != nullptr && span.callback == flow_.callback) return;
  Wait wait{.library = span.library};
  if (span.library != nullptr) wait.text = span.library->name;
  if (sinceRun != 0) wait.startNs = span.trail.endOfRun(sinceRun);
  // All of a callback's microtasks follow from it, so the call that the callback was for has woken this span.
  if (turns_ != nullptr && waker_.callback == flow_.callback) {
    wait.behind = waker_.call;
    wait.readyNs = waker_.readyNs;
  }
  addWait(slot, wait, now);
}

void Linker::addWait(uint32_t slot, const Wait& wait) {
  if (!isOpen(slot)) return;
  addWait(slot, wait, account_.recent(os::monotonicNs()));
  Span& span = spans_[slot];
  if (wait.precedesCallback && flow_.isFollowed != 0) ++span.callback;
  if (waker_.callback != span.callback)
    waker_ = {.callback = span.callback, .call = span.call, .readyNs = wait.readyNs};
}

void Linker::addWait(uint32_t slot, const Wait& wait, const Moment& now) {
  const Span& span = spans_[slot];
  Link link = linkOf(wait.kind, 0, std::max(now.atNs, span.trail.splitUntilNs()));
  link.startNs = std::clamp(wait.startNs.value_or(span.trail.splitUntilNs()), span.trail.startNs(), link.endNs);
  link.begunNs = std::clamp(wait.begunNs, link.startNs, link.endNs);
  if (turns_ != nullptr) {
    link.causes = turns_->heldUntil(now, wait.readyNs, link.begunNs);
    link.readyNs = link.endNs - link.causes.total();
  }
  if (wait.kind == LinkKind::kJob) {
    const uint64_t throttledNs = now.totals.waits.groupThrottledNs - span.groupThrottledNs;
    link.throttledNs = std::min(counters::growth(link.causes[kThrottled], throttledNs), link.readyNs - link.startNs);
  }
  link.call = wait.behind;
  link.library = wait.library;
  link.tid = wait.tid;
  add(slot, link, wait.text, wait.inner);
}

void Linker::add(uint32_t slot, const Link& link, std::string_view text, const Trail* inner) {
  Trail& trail = withRoom(slot, text, inner);
  if (findRunning(slot) != running_.end()) {
    trail.addWithinOwnCode(link, text, inner);
  } else {
    trail.addWait(link, text, inner);
  }
  spans_[slot].callback = flow_.callback;
}

void Linker::addCall(CallRef call, uint64_t startNs, uint64_t endNs, std::string_view labels) {
  Link link = linkOf(LinkKind::kCall, startNs, endNs);
  link.call = call;
  add(running_.back().slot, link, labels, nullptr);
}

void Linker::spill(uint32_t slot) {
  // Calls this deep are a recursion, and its outer ones would only repeat the samples.
  constexpr int kMostAncestors = 8;
  std::optional<uint32_t> owner = slot;
  for (int depth = 0; owner && depth <= kMostAncestors; ++depth, owner = parentOf(*owner))
    spill_(*owner, spans_[slot].trail);
}

Trail& Linker::withRoom(uint32_t slot, std::string_view text, const Trail* inner) {
  Trail& trail = spans_[slot].trail;
  if (!trail.hasRoomFor(text, inner)) {
    spill(slot);
    trail.fold();
  }
  return trail;
}

const Trail* Linker::close(uint32_t slot, std::string_view labels, uint64_t endNs) {
  if (!isOpen(slot)) return nullptr;
  const Moment now = account_.recent(endNs);
  if (const auto running = findRunning(slot); running != running_.end()) {
    stop(running, running + 1, now);
  } else {
    explainGap(slot, 0, now);
  }
  Span& span = spans_[slot];
  if (span.trail.isFolded()) spill(slot);
  span.trail.finish(now.atNs);
  if (const auto parent = parentOf(slot)) {
    Link link = linkOf(LinkKind::kCall, span.trail.startNs(), span.trail.splitUntilNs());
    link.causes = span.trail.coarse();
    link.call = span.call;
    add(*parent, link, labels, &span.trail);
  }
  span.serial = 0;
  return &span.trail;
}

void Linker::drop(uint32_t slot) {
  if (!isOpen(slot)) return;
  if (const auto running = findRunning(slot); running != running_.end())
    stop(running, running + 1, account_.recent(os::monotonicNs()));
  spans_[slot].serial = 0;
}

}  // namespace framescope::producer
