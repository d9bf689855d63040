#include "bind/bindings.h"
#include "os/immortal.h"
#include "session/sampler_gate.h"

namespace framescope::bind {

namespace {

thread_local size_t framesHeld = 0;

session::SamplerGate& gate() { return os::immortal<session::SamplerGate>(); }

void configureSampler(const Napi::CallbackInfo& info) {
  gate().configure(info[0].As<Napi::String>(), info[1].As<Napi::String>());
  // A worker can end in the middle of a chosen frame.
  info.Env().AddCleanupHook([] { gate().leave(std::exchange(framesHeld, 0)); });
}

void holdSampler(const Napi::CallbackInfo& /*info*/) {
  ++framesHeld;
  gate().enter();
}

void releaseSampler(const Napi::CallbackInfo& /*info*/) {
  if (framesHeld == 0) return;
  --framesHeld;
  gate().leave();
}

}  // namespace

void exportFocus(Napi::Env env, Napi::Object exports) {
  exports.Set("configureSampler", Napi::Function::New<configureSampler>(env));
  exports.Set("holdSampler", Napi::Function::New<holdSampler>(env));
  exports.Set("releaseSampler", Napi::Function::New<releaseSampler>(env));
}

}  // namespace framescope::bind
