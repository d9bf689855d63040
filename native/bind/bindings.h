#pragma once

#include <dlfcn.h>
#include <napi.h>

#include <functional>
#include <string>

#include "counters/event.h"
#include "producer/dispatcher.h"

// lib/runtime/addon/types.ts describes everything exported here. JavaScript checks the arguments.
namespace framescope::bind {

producer::Runtime exportRuntimeWatch(Napi::Env env, Napi::Object exports);
void exportCalls(Napi::Env env, Napi::Object exports, producer::Runtime runtime);
void exportLinks(Napi::Env env, Napi::Object exports);
void exportJobListener(Napi::Env env, Napi::Object exports);
void exportScopes(Napi::Env env, Napi::Object exports);
void exportCapture(Napi::Env env, Napi::Object exports);
void exportLive(Napi::Env env, Napi::Object exports);
void exportScripts(Napi::Env env, Napi::Object exports);
void exportFocus(Napi::Env env, Napi::Object exports);
void exportCounters(Napi::Env env, Napi::Object exports);
void exportThreads(Napi::Env env, Napi::Object exports);
void exportPreload(Napi::Env env, Napi::Object exports);
void exportTimers(Napi::Env env, Napi::Object exports);

// Runs `action` on the calling thread's dispatcher. Nothing that it throws reaches JavaScript.
void withDispatcher(const std::function<void(producer::Dispatcher&)>& action);

// These two are about the calling thread, and are false unless it is watched.
bool isCollectingGarbage();
bool isLoopWatched();

// Starts the calling thread's timers that wait until the program has done something.
void startTimersAfterWork();

// Bun and Deno load Node's addons too. Bun has functions with V8's names, and most of them end the process.
inline bool isNode(Napi::Env env) {
  const Napi::Object versions = env.Global().Get("process").ToObject().Get("versions").ToObject();
  return !versions.Has("bun") && !versions.Has("deno");
}

// A method of v8::Isolate by the rest of its C++ name, which spells out its types. Null where it differs.
template <typename Function>
Function isolateMethod(const std::string& name) {
  return reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, ("_ZN2v87Isolate" + name).c_str()));
}

counters::EventList toEventList(const Napi::Object& list);
counters::Threads toThreads(const Napi::Value& name);

inline std::string textOf(const Napi::Object& object, const char* key) {
  const Napi::Value value = object.Get(key);
  return value.IsString() ? value.As<Napi::String>().Utf8Value() : "";
}

inline bool flagOf(const Napi::Object& object, const char* key) { return object.Get(key).ToBoolean(); }

inline uint32_t numberOf(const Napi::Object& object, const char* key) {
  const Napi::Value value = object.Get(key);
  return value.IsNumber() ? value.As<Napi::Number>().Uint32Value() : 0;
}

}  // namespace framescope::bind
