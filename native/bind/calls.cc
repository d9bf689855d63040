// The hot path. Reading one Node-API argument costs as much as the call itself, so these functions
// take none: JavaScript leaves them in the thread's mailbox.
#include <bit>
#include <exception>

#include "bind/bindings.h"

namespace framescope::bind {

namespace {

using capture::Instrument;
using capture::Key;

// lib/addon/mailbox.ts has the same layout.
struct Mailbox {
  enum IdType : uint8_t { kNoId, kNumber, kSigned, kUnsigned };
  static constexpr unsigned kIdTypeBits = 2;

  capture::Signal signal;
  uint32_t scopeAndIdType;
  uint32_t detail;  // a field, or a kind of misuse
  double number;    // an id, or a field's value
  uint64_t bigint;
  double span;

  [[nodiscard]] uint32_t scope() const { return scopeAndIdType >> kIdTypeBits; }

  [[nodiscard]] Key key() const {
    switch (scopeAndIdType & ((1U << kIdTypeBits) - 1)) {
      case kNumber: return numberKey();
      case kSigned: return {.type = Key::Type::kSigned, .bits = bigint};
      case kUnsigned: return {.type = Key::Type::kUnsigned, .bits = bigint};
      default: return {};
    }
  }

  // 7 and 7n are the same frame.
  [[nodiscard]] Key numberKey() const {
    constexpr double kInt64Bound = 0x1p63;
    if (number >= -kInt64Bound && number < kInt64Bound) {
      const auto integer = static_cast<int64_t>(number);
      if (static_cast<double>(integer) == number) return {.type = Key::Type::kSigned, .bits = static_cast<uint64_t>(integer)};
    }
    return {.type = Key::Type::kDouble, .bits = std::bit_cast<uint64_t>(number)};
  }
};

struct ThreadState {
  Mailbox mailbox{};
  Instrument instrument{mailbox.signal};
  int loads = 0;  // test runners load an addon several times on one thread
};

thread_local ThreadState* threadState = nullptr;

template <typename Action>
void guarded(const Action& action) noexcept {
  ThreadState* state = threadState;
  if (state == nullptr) return;
  try {
    action(*state);
  } catch (const std::exception& error) {
    state->instrument.giveUp(error.what());
  }
}

template <void (*Operation)(Instrument&, uint16_t, Mailbox&)>
napi_value call(napi_env /*env*/, napi_callback_info /*info*/) noexcept {
  guarded([](ThreadState& state) {
    const uint32_t scope = state.mailbox.scope();
    if (state.instrument.knows(scope)) Operation(state.instrument, static_cast<uint16_t>(scope), state.mailbox);
  });
  return nullptr;
}

void begin(Instrument& to, uint16_t scope, Mailbox& box) { to.begin(scope, box.key()); }
void end(Instrument& to, uint16_t scope, Mailbox& /*box*/) { to.end(scope); }
void next(Instrument& to, uint16_t scope, Mailbox& box) { to.next(scope, box.key()); }
void set(Instrument& to, uint16_t scope, Mailbox& box) { to.set(scope, box.detail, box.number); }
void mark(Instrument& to, uint16_t scope, Mailbox& box) { to.mark(scope, box.key()); }
void misuse(Instrument& to, uint16_t scope, Mailbox& box) { to.misuse(scope, box.detail); }

void startSpan(Instrument& to, uint16_t scope, Mailbox& box) {
  box.span = 0;
  box.span = static_cast<double>(to.startSpan(scope, box.key()));
}
void endSpan(Instrument& to, uint16_t scope, Mailbox& box) { to.endSpan(scope, static_cast<uint64_t>(box.span)); }
void setOnSpan(Instrument& to, uint16_t /*scope*/, Mailbox& box) {
  to.setOnSpan(static_cast<uint64_t>(box.span), box.detail, box.number);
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

void withInstrument(const std::function<void(Instrument&)>& action) {
  guarded([&](ThreadState& state) { action(state.instrument); });
}

void exportCalls(Napi::Env env, Napi::Object exports) {
  if (threadState == nullptr) threadState = new ThreadState();
  ++threadState->loads;
  // Runs on the thread itself when it ends, even if it was terminated, and closes its counters.
  env.AddCleanupHook([] {
    if (--threadState->loads == 0) delete std::exchange(threadState, nullptr);
  });

  exports.Set("mailbox", Napi::ArrayBuffer::New(env, &threadState->mailbox, sizeof(Mailbox)));
  exportRaw(env, exports, "begin", call<begin>);
  exportRaw(env, exports, "end", call<end>);
  exportRaw(env, exports, "next", call<next>);
  exportRaw(env, exports, "set", call<set>);
  exportRaw(env, exports, "mark", call<mark>);
  exportRaw(env, exports, "misuse", call<misuse>);
  exportRaw(env, exports, "startSpan", call<startSpan>);
  exportRaw(env, exports, "endSpan", call<endSpan>);
  exportRaw(env, exports, "setOnSpan", call<setOnSpan>);
}

}  // namespace framescope::bind
