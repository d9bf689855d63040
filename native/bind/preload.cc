// What only the preload needs, to follow a program that knows nothing of it.
#include <array>
#include <atomic>

#include "bind/bindings.h"
#include "os/fatal_signals.h"
#include "os/immortal.h"
#include "os/processes.h"
#include "os/service_thread.h"
#include "os/threads.h"
#include "producer/switchboard.h"

namespace framescope::bind {

namespace {

void describe(const Napi::CallbackInfo& info) {
  for (const auto& intake : producer::Switchboard::instance().connected()) {
    if (intake) intake->describe({.entry = info[0].As<Napi::String>(), .isLasting = info[1].ToBoolean()});
  }
}

void followPipes(const Napi::CallbackInfo& info) {
  const auto number = [&](size_t index) { return info[index].As<Napi::Number>().Int32Value(); };
  const auto ends = info[2].As<Napi::Int32Array>();
  const os::PipedChild child(number(1), std::span(ends.Data(), ends.ElementLength()));
  const producer::Scope* stage = os::immortal<producer::ScopeRegistry>().find(static_cast<size_t>(number(0)));
  for (const auto& intake : producer::Switchboard::instance().connected()) {
    if (intake && stage != nullptr) intake->follow({.stage = stage, .child = child});
  }
  os::ServiceThread::wake();
}

void sampleChild(const Napi::CallbackInfo& info) {
  const producer::Spawn spawn{.tid = os::currentTid(), .pid = info[0].As<Napi::Number>().Int32Value()};
  for (const auto& intake : producer::Switchboard::instance().connected()) {
    if (intake && intake->showsOpenCalls()) intake->noteSpawn(spawn);
  }
}

void saveOnFatalSignals(const Napi::CallbackInfo& /*info*/) { os::fatal_signals::intercept(); }

Napi::Value lookAtChild(const Napi::CallbackInfo& info) {
  const auto cpu = os::processCpu(info[0].As<Napi::Number>().Int32Value());
  if (!cpu) return info.Env().Undefined();
  auto result = Napi::Object::New(info.Env());
  result.Set("cpuNs", static_cast<double>(cpu->ns));
  result.Set("hasEnded", cpu->hasEnded);
  return result;
}

Napi::Value takeChildrenCpuNs(const Napi::CallbackInfo& info) {
  // The kernel keeps one total for the process, so the threads share what is taken of it.
  static std::atomic<uint64_t> takenNs = 0;
  const uint64_t totalNs = os::childrenCpuNs();
  const uint64_t earlierNs = takenNs.exchange(totalNs);
  return Napi::Number::New(info.Env(), totalNs > earlierNs ? static_cast<double>(totalNs - earlierNs) : 0);
}

// JavaScript can learn this only by handling the promise, which would hide a rejection that the program ignores.
// A napi_value is what V8's methods take as `this`.
using PromiseState = int (*)(napi_value promise);

PromiseState findPromiseState() {
  static const auto state = reinterpret_cast<PromiseState>(dlsym(RTLD_DEFAULT, "_ZN2v87Promise5StateEv"));
  return state;
}

Napi::Value stateOf(const Napi::CallbackInfo& info) {
  if (!info[0].IsPromise()) return info.Env().Undefined();
  constexpr std::array kNames{"pending", "fulfilled", "rejected"};
  return Napi::String::New(info.Env(), kNames.at(static_cast<size_t>(findPromiseState()(info[0]))));
}

}  // namespace

void exportPreload(Napi::Env env, Napi::Object exports) {
  exports.Set("describe", Napi::Function::New<describe>(env));
  exports.Set("followPipes", Napi::Function::New<followPipes>(env));
  exports.Set("sampleChild", Napi::Function::New<sampleChild>(env));
  exports.Set("saveOnFatalSignals", Napi::Function::New<saveOnFatalSignals>(env));
  exports.Set("lookAtChild", Napi::Function::New<lookAtChild>(env));
  exports.Set("takeChildrenCpuNs", Napi::Function::New<takeChildrenCpuNs>(env));
  if (isNode(env) && findPromiseState() != nullptr) exports.Set("stateOf", Napi::Function::New<stateOf>(env));
}

}  // namespace framescope::bind
