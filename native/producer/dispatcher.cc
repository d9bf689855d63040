#include "producer/dispatcher.h"

#include <exception>

#include "os/threads.h"

namespace framescope::producer {

Dispatcher::Dispatcher(Signal& signal, Flow& flow, Runtime runtime) : signal_(signal), flow_(flow), runtime_(runtime) {
  Switchboard::instance().join(signal_);
}

Dispatcher::~Dispatcher() { Switchboard::instance().leave(signal_); }

void Dispatcher::declare(const Scope& scope) {
  if (scopes_.size() <= scope.id) scopes_.resize(scope.id + 1U);
  scopes_[scope.id] = &scope;
  toolAttached_ = nvtx::isToolAttached();
  refresh();
  inward([&](Recorder& recorder) { recorder.prepare(scope); });
}

[[gnu::noinline]] void Dispatcher::reattach() {
  if (scopes_.empty()) return;  // a thread without scopes needs no ring
  sole_ = nullptr;
  const Intakes intakes = Switchboard::instance().acknowledge(signal_, toolAttached_);
  for (size_t slot = 0; slot < kSlots; ++slot) {
    auto& recorder = recorders_[slot];
    if (recorder && recorder->intake() == intakes[slot].get()) continue;
    recorder.reset();
    if (!intakes[slot]) continue;
    recorder = std::make_unique<Recorder>(intakes[slot], flow_, runtime_);
    for (const Scope* scope : scopes_) {
      if (scope != nullptr) recorder->prepare(*scope);
    }
  }
  const auto& [first, second] = recorders_;
  if (!toolAttached_ && !(first && second)) sole_ = first ? first.get() : second.get();
}

[[gnu::noinline]] void Dispatcher::giveUp(const char* cause) noexcept {
  sole_ = nullptr;
  recorders_ = {};
  try {
    const std::string message = "Thread " + std::to_string(os::currentTid()) + " stopped recording: " + cause + ".";
    for (const auto& intake : Switchboard::instance().connected()) {
      if (intake) intake->warn({.code = "thread-lost", .message = message});
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): not even memory to say so
  }
}

void Dispatcher::discard(uint16_t scope) {
  outward([&](Recorder& recorder) { recorder.discard(scope); });
  if (toolAttached_) nvtxStack_.pop(*scopes_[scope]);
}

void Dispatcher::next(uint16_t scope, Key key) {
  refresh();
  if (toolAttached_) {
    nvtxStack_.pop(*scopes_[scope]);
    nvtxStack_.push(*scopes_[scope], key);
  }
  inward([&](Recorder& recorder) { recorder.next(scope, key); });
}

void Dispatcher::set(uint16_t scope, size_t field, double value) {
  inward([&](Recorder& recorder) { recorder.set(scope, field, value); });
}

void Dispatcher::setKey(uint16_t scope, Key key) {
  inward([&](Recorder& recorder) { recorder.setKey(scope, key); });
}

void Dispatcher::fail(uint16_t scope) {
  inward([&](Recorder& recorder) { recorder.fail(scope); });
}

void Dispatcher::label(uint16_t scope, size_t label, std::string_view text) {
  inward([&](Recorder& recorder) { recorder.label(scope, label, text); });
}

void Dispatcher::setChain(uint16_t scope, uint64_t chain) {
  inward([&](Recorder& recorder) { recorder.setChain(scope, chain); });
}

uint64_t Dispatcher::startSpan(uint16_t scope, Key key, bool isLinked, uint64_t parent, uint64_t chain) {
  refresh();
  const SpanSlots::Taken taken = spans_.take();
  spans_.scope(taken.slot) = scope;
  if (toolAttached_) spans_.nvtxRange(taken.slot) = nvtx::start(scopes_[scope]->label, key);
  const Recorder::Lineage lineage{.parent = spans_.find(parent), .chain = chain};
  inward([&](Recorder& recorder) { recorder.startSpan(scope, taken.slot, key, isLinked ? &lineage : nullptr); });
  if (isLinked) setRunning(taken.handle);
  return taken.handle;
}

void Dispatcher::labelSpan(uint64_t span, size_t label, std::string_view text) {
  if (const auto slot = spans_.find(span)) inward([&](Recorder& recorder) { recorder.labelSpan(*slot, label, text); });
}

void Dispatcher::setSpanKey(uint64_t span, Key key) {
  if (const auto slot = spans_.find(span)) inward([&](Recorder& recorder) { recorder.setSpanKey(*slot, key); });
}

void Dispatcher::failSpan(uint64_t span) {
  if (const auto slot = spans_.find(span)) inward([&](Recorder& recorder) { recorder.failSpan(*slot); });
}

void Dispatcher::endSpan(uint16_t scope, uint64_t span, bool isDiscarded) {
  const auto slot = spans_.find(span);
  if (!slot) return;
  outward([&](Recorder& recorder) { isDiscarded ? recorder.discardSpan(*slot) : recorder.endSpan(*slot); });
  if (toolAttached_) nvtx::end(scopes_[scope]->label, spans_.nvtxRange(*slot));
  leave(span, *slot);
}

void Dispatcher::setOnSpan(uint64_t span, size_t field, double value) {
  if (const auto slot = spans_.find(span)) inward([&](Recorder& recorder) { recorder.setOnSpan(*slot, field, value); });
}

void Dispatcher::mark(uint16_t scope, Key key) {
  refresh();
  const Scope& known = *scopes_[scope];
  const auto number = std::bit_cast<double>(key.bits);
  if (known.declaration.role == Role::kGauge) {
    if (toolAttached_) nvtx::sample(known.counter, number);
    inward([&](Recorder& recorder) { recorder.sample(scope, {.value = number}); });
  } else if (known.declaration.role == Role::kDevice) {
    inward([&](Recorder& recorder) { recorder.sync(scope, {.deviceNs = number}); });
  } else {
    if (toolAttached_ && known.declaration.role == Role::kCalls) nvtx::mark(known.label, key);
    inward([&](Recorder& recorder) { recorder.mark(scope, key); });
  }
}

void Dispatcher::changeState(uint16_t stage, uint64_t from, uint64_t to) {
  refresh();
  inward([&](Recorder& recorder) { recorder.changeState(stage, from, to); });
}

void Dispatcher::addTimed(uint16_t scope, uint32_t device, Key key, TimedWork work) {
  refresh();
  const Scope* clock = knows(device) ? scopes_[device] : nullptr;
  inward([&](Recorder& recorder) { recorder.addTimed(scope, clock, key, work); });
}

void Dispatcher::beginPause() {
  inward([](Recorder& recorder) { recorder.beginPause(); });
}

void Dispatcher::endPause(uint16_t pauses) {
  outward([&](Recorder& recorder) { recorder.endPause(knows(pauses) ? pauses : 0); });
}

void Dispatcher::endStretch(uint16_t stalls, bool isLast) {
  inward([&](Recorder& recorder) { recorder.endStretch(knows(stalls) ? stalls : 0, isLast); });
}

void Dispatcher::misuse(uint16_t scope, size_t kind) {
  refresh();
  inward([&](Recorder& recorder) { recorder.misuse(scope, kind); });
}

}  // namespace framescope::producer
