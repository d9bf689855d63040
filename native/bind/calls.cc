// The hot path. Reading one Node-API argument costs as much as the call itself, so these functions
// take none: JavaScript leaves them in the thread's mailbox.
#include <array>
#include <atomic>
#include <exception>
#include <utility>

#include "bind/bindings.h"
#include "os/immortal.h"
#include "os/threads.h"
#include "producer/mailbox.h"
#include "session/capture_slots.h"

namespace framescope::bind {

namespace {

using producer::Dispatcher;
using producer::Mailbox;
using producer::SharedMemory;

struct ThreadState {
  ThreadState(Napi::ArrayBuffer memory, producer::Runtime runtime)
      : buffer(Napi::Persistent(memory)),
        shared(*new (memory.Data()) SharedMemory{}),
        dispatcher(shared.signal, shared.flow, runtime) {}

  // The engine allocates the memory, because V8's sandbox, which Electron turns on, lets JavaScript reach no other.
  // Other threads write the signal, so the buffer is held until the dispatcher has left the switchboard.
  Napi::Reference<Napi::ArrayBuffer> buffer;
  SharedMemory& shared;
  Dispatcher dispatcher;
  Napi::FunctionReference onCapturesChanged;

  [[nodiscard]] producer::Recorder* soleListener() const {
    return shared.signal.load(std::memory_order_relaxed) == producer::kActive ? dispatcher.soleListener() : nullptr;
  }

  // A thread whose event loop never turns can hear of a capture only here, before one of its calls.
  [[gnu::noinline]] void catchUp() {
    dispatcher.refresh();
    if (onCapturesChanged.IsEmpty()) return;
    const Mailbox arguments = shared.mailbox;
    napi_env env = onCapturesChanged.Env();
    napi_value function = nullptr;
    // It throws nothing, and fails only while the thread is being terminated.
    if (napi_get_reference_value(env, onCapturesChanged, &function) == napi_ok)
      napi_call_function(env, function, function, 0, nullptr, nullptr);
    shared.mailbox = arguments;
  }
};

thread_local ThreadState* threadState = nullptr;

template <typename Action>
void guarded(const Action& action) noexcept {
  ThreadState* state = threadState;
  if (state == nullptr) return;
  try {
    action(*state);
  } catch (const std::exception& error) {
    state->dispatcher.giveUp(error.what());
  }
}

// Flattened, so that a read() of the counters returns through no function of ours. What is rare is noinline.
template <void (*Operation)(Dispatcher&, uint16_t, Mailbox&), bool Opens = false>
[[gnu::noinline, gnu::flatten]] napi_value call(napi_env /*env*/, napi_callback_info /*info*/) noexcept {
  guarded([](ThreadState& state) {
    if (Opens && (state.shared.signal.load(std::memory_order_relaxed) & producer::kCapturesChanged) != 0)
      state.catchUp();
    const uint32_t scope = state.shared.mailbox.scope();
    if (state.dispatcher.knows(scope)) Operation(state.dispatcher, static_cast<uint16_t>(scope), state.shared.mailbox);
  });
  return nullptr;
}

void begin(Dispatcher& to, uint16_t scope, Mailbox& box) { to.begin(scope, box.key()); }
void end(Dispatcher& to, uint16_t scope, Mailbox& /*box*/) { to.end(scope); }
void discard(Dispatcher& to, uint16_t scope, Mailbox& /*box*/) { to.discard(scope); }
void next(Dispatcher& to, uint16_t scope, Mailbox& box) { to.next(scope, box.key()); }
void set(Dispatcher& to, uint16_t scope, Mailbox& box) { to.set(scope, box.detail, box.number()); }
void setId(Dispatcher& to, uint16_t scope, Mailbox& box) { to.setKey(scope, box.key()); }
void fail(Dispatcher& to, uint16_t scope, Mailbox& /*box*/) { to.fail(scope); }
void mark(Dispatcher& to, uint16_t scope, Mailbox& box) { to.mark(scope, box.key()); }
void misuse(Dispatcher& to, uint16_t scope, Mailbox& box) { to.misuse(scope, box.detail); }
void changeState(Dispatcher& to, uint16_t scope, Mailbox& box) {
  to.changeState(scope, box.detail >> 8U, box.detail & 0xFFU);
}
void timed(Dispatcher& to, uint16_t scope, Mailbox& box) {
  to.addTimed(scope, box.detail, box.key(), {.startNs = box.span, .elapsedNs = box.elapsed});
}

template <bool IsBegin>
[[gnu::always_inline]] inline napi_value beginOrEnd(const ThreadState* state) {
  if (producer::Recorder* recorder = state != nullptr ? state->soleListener() : nullptr) [[likely]] {
    const Mailbox& box = state->shared.mailbox;
    if (IsBegin ? recorder->tryBegin(box.scope(), box.key()) : recorder->tryEnd(box.scope())) [[likely]]
      return nullptr;
  }
  return call<IsBegin ? begin : end, IsBegin>(nullptr, nullptr);
}

// In a shared library, finding a thread_local is a function call, and a quarter of what a range
// costs us. So the first threads each get a lane: a static pointer, and functions that read it.
constexpr size_t kLanes = 32;
std::array<std::atomic<ThreadState*>, kLanes> lanes{};

template <bool IsBegin, size_t Lane>
[[gnu::flatten]] napi_value callInLane(napi_env /*env*/, napi_callback_info /*info*/) noexcept {
  if constexpr (Lane == kLanes) {
    return beginOrEnd<IsBegin>(threadState);
  } else {
    return beginOrEnd<IsBegin>(lanes[Lane].load(std::memory_order_relaxed));
  }
}

template <bool IsBegin, size_t... Lanes>
napi_callback callbackOf(size_t lane, std::index_sequence<Lanes...> /*all*/) {
  return std::array{callInLane<IsBegin, Lanes>...}[lane];
}

// kLanes if none is free.
size_t takeLane(ThreadState* state) {
  for (size_t lane = 0; lane < kLanes; ++lane) {
    ThreadState* holder = nullptr;
    if (lanes[lane].compare_exchange_strong(holder, state)) return lane;
  }
  return kLanes;
}

void startSpan(Dispatcher& to, uint16_t scope, Mailbox& box) {
  const auto parent = static_cast<uint64_t>(std::exchange(box.span, 0));
  box.span =
      static_cast<double>(to.startSpan(scope, box.key(), box.detail != 0, parent, static_cast<uint64_t>(box.elapsed)));
}

void setChain(Dispatcher& to, uint16_t scope, Mailbox& box) { to.setChain(scope, static_cast<uint64_t>(box.elapsed)); }

// Not made by call(), which needs a scope, and a worker's task has none.
napi_value runSpan(napi_env /*env*/, napi_callback_info /*info*/) noexcept {
  guarded([](ThreadState& state) {
    const Mailbox& box = state.shared.mailbox;
    state.dispatcher.run(static_cast<uint64_t>(box.span), static_cast<uint64_t>(box.elapsed));
  });
  return nullptr;
}

void setSpanId(Dispatcher& to, uint16_t /*scope*/, Mailbox& box) {
  to.setSpanKey(static_cast<uint64_t>(box.span), box.key());
}

void failSpan(Dispatcher& to, uint16_t /*scope*/, Mailbox& box) { to.failSpan(static_cast<uint64_t>(box.span)); }
void endSpan(Dispatcher& to, uint16_t scope, Mailbox& box) { to.endSpan(scope, static_cast<uint64_t>(box.span)); }
void discardSpan(Dispatcher& to, uint16_t scope, Mailbox& box) {
  to.endSpan(scope, static_cast<uint64_t>(box.span), true);
}
void setOnSpan(Dispatcher& to, uint16_t /*scope*/, Mailbox& box) {
  to.setOnSpan(static_cast<uint64_t>(box.span), box.detail, box.number());
}

void onCapturesChanged(const Napi::CallbackInfo& info) {
  if (threadState != nullptr) threadState->onCapturesChanged = Napi::Persistent(info[0].As<Napi::Function>());
}

// A thread's last figures can only be taken while it is still there.
void noteLeaving() {
  for (const auto& capture : session::CaptureSlots::instance().running()) {
    if (capture) capture->threads().noteLeaving(os::currentTid());
  }
}

// Napi::Function would ask for the arguments on every call.
void exportRaw(Napi::Env env, Napi::Object exports, const char* name, napi_callback callback) {
  napi_value function = nullptr;
  if (napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function) != napi_ok) {
    throw Napi::Error::New(env);
  }
  exports.Set(name, function);
}

}  // namespace

void withDispatcher(const std::function<void(Dispatcher&)>& action) {
  guarded([&](ThreadState& state) { action(state.dispatcher); });
}

void exportCalls(Napi::Env env, Napi::Object exports, producer::Runtime runtime) {
  threadState = new ThreadState(Napi::ArrayBuffer::New(env, sizeof(SharedMemory)), runtime);
  // Runs on the thread itself when it ends, even if it was terminated, and closes its counters.
  const size_t lane = takeLane(threadState);
  env.AddCleanupHook([lane] {
    if (lane < kLanes) lanes[lane] = nullptr;
    noteLeaving();
    delete std::exchange(threadState, nullptr);
  });

  exports.Set("mailbox", threadState->buffer.Value());
  exports.Set("onCapturesChanged", Napi::Function::New<onCapturesChanged>(env));
  exportRaw(env, exports, "changeState", call<changeState, true>);
  exportRaw(env, exports, "timed", call<timed, true>);
  exportRaw(env, exports, "begin", callbackOf<true>(lane, std::make_index_sequence<kLanes + 1>()));
  exportRaw(env, exports, "end", callbackOf<false>(lane, std::make_index_sequence<kLanes + 1>()));
  exportRaw(env, exports, "discard", call<discard>);
  exportRaw(env, exports, "next", call<next, true>);
  exportRaw(env, exports, "set", call<set>);
  exportRaw(env, exports, "setId", call<setId>);
  exportRaw(env, exports, "fail", call<fail>);
  exportRaw(env, exports, "mark", call<mark, true>);
  exportRaw(env, exports, "misuse", call<misuse>);
  exportRaw(env, exports, "startSpan", call<startSpan, true>);
  exportRaw(env, exports, "runSpan", runSpan);
  exportRaw(env, exports, "setChain", call<setChain>);
  exportRaw(env, exports, "setSpanId", call<setSpanId>);
  exportRaw(env, exports, "failSpan", call<failSpan>);
  exportRaw(env, exports, "endSpan", call<endSpan>);
  exportRaw(env, exports, "discardSpan", call<discardSpan>);
  exportRaw(env, exports, "setOnSpan", call<setOnSpan>);
}

}  // namespace framescope::bind
