#include "producer/dispatcher.h"

#include <exception>

#include "os/immortal.h"
#include "os/threads.h"
#include "sources/memory.h"

namespace framescope::capture {

Instrument::Instrument(Signal& signal) : signal_(signal) { Hub::instance().join(signal_); }

Instrument::~Instrument() {
  Hub::instance().leave(signal_);
  os::immortal<Memory>().noteLeaving(os::currentTid());
  for (const auto& capture : Hub::instance().running()) {
    if (capture) capture->census().noteLeaving(os::currentTid());
  }
}

void Instrument::declare(const Scope& scope) {
  if (scopes_.size() <= scope.id) scopes_.resize(scope.id + 1U);
  scopes_[scope.id] = &scope;
  toolAttached_ = nvtx::isToolAttached();
  refresh();
  inward([&](Recorder& recorder) { recorder.prepare(scope); });
}

[[gnu::noinline]] void Instrument::reattach() {
  if (scopes_.empty()) return;  // a thread without scopes needs no ring
  sole_ = nullptr;
  const Captures captures = Hub::instance().acknowledge(signal_, toolAttached_);
  for (size_t slot = 0; slot < kSlots; ++slot) {
    auto& recorder = recorders_[slot];
    if (recorder && recorder->capture() == captures[slot].get()) continue;
    recorder.reset();
    if (!captures[slot]) continue;
    recorder = std::make_unique<Recorder>(captures[slot]);
    for (const Scope* scope : scopes_) {
      if (scope != nullptr) recorder->prepare(*scope);
    }
  }
  const auto& [first, second] = recorders_;
  if (!toolAttached_ && !(first && second)) sole_ = first ? first.get() : second.get();
}

[[gnu::noinline]] void Instrument::giveUp(const char* cause) noexcept {
  sole_ = nullptr;
  recorders_ = {};
  try {
    for (const auto& capture : Hub::instance().running()) {
      if (capture)
        capture->warn("thread-lost",
                      "Thread " + std::to_string(os::currentTid()) + " stopped recording: " + cause + ".");
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): not even memory to say so
  }
}

void Instrument::next(uint16_t scope, Key key) {
  refresh();
  if (toolAttached_) {
    nvtx::pop(scopes_[scope]->label);
    nvtx::push(scopes_[scope]->label, key);
  }
  inward([&](Recorder& recorder) { recorder.next(scope, key); });
}

void Instrument::set(uint16_t scope, size_t field, double value) {
  inward([&](Recorder& recorder) { recorder.set(scope, field, value); });
}

uint64_t Instrument::startSpan(uint16_t scope, Key key) {
  refresh();
  const uint64_t span = ++lastSpan_;
  if (toolAttached_) {
    if (nvtxRanges_.size() == kMaxSpans) nvtxRanges_.erase(nvtxRanges_.begin());
    nvtxRanges_[span] = nvtx::start(scopes_[scope]->label, key);
  }
  inward([&](Recorder& recorder) { recorder.startSpan(scope, span, key); });
  return span;
}

void Instrument::endSpan(uint16_t scope, uint64_t span) {
  outward([&](Recorder& recorder) { recorder.endSpan(span); });
  if (const auto range = nvtxRanges_.extract(span)) nvtx::end(scopes_[scope]->label, range.mapped());
}

void Instrument::setOnSpan(uint64_t span, size_t field, double value) {
  inward([&](Recorder& recorder) { recorder.setOnSpan(span, field, value); });
}

void Instrument::mark(uint16_t scope, Key key) {
  refresh();
  const Scope& known = *scopes_[scope];
  if (toolAttached_ && known.declaration.role == Role::kCalls) nvtx::mark(known.label, key);
  if (toolAttached_ && known.declaration.role == Role::kGauge)
    nvtx::sample(known.counter, std::bit_cast<double>(key.bits));
  inward([&](Recorder& recorder) { recorder.mark(scope, key); });
}

void Instrument::changeState(uint16_t stage, uint64_t from, uint64_t to) {
  refresh();
  inward([&](Recorder& recorder) { recorder.changeState(stage, from, to); });
}

void Instrument::addTimed(uint16_t scope, uint32_t device, Key key, double startNs, double elapsedNs) {
  refresh();
  const Scope* clock = knows(device) ? scopes_[device] : nullptr;
  inward([&](Recorder& recorder) { recorder.addTimed(scope, clock, key, startNs, elapsedNs); });
}

void Instrument::misuse(uint16_t scope, size_t kind) {
  refresh();
  inward([&](Recorder& recorder) { recorder.misuse(scope, kind); });
}

}  // namespace framescope::capture
