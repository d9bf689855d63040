#pragma once

#include <napi.h>

#include <functional>
#include <string>

#include "counters/event.h"
#include "producer/dispatcher.h"

// lib/runtime/addon/types.ts describes everything exported here. JavaScript checks the arguments.
namespace framescope::bind {

producer::Runtime exportRuntimeWatch(Napi::Env env, Napi::Object exports);
void exportCalls(Napi::Env env, Napi::Object exports, producer::Runtime runtime);
void exportScopes(Napi::Env env, Napi::Object exports);
void exportCapture(Napi::Env env, Napi::Object exports);
void exportLive(Napi::Env env, Napi::Object exports);
void exportFocus(Napi::Env env, Napi::Object exports);
void exportCounters(Napi::Env env, Napi::Object exports);
void exportThreads(Napi::Env env, Napi::Object exports);
void exportTimers(Napi::Env env, Napi::Object exports);

// Runs `action` on the calling thread's dispatcher. Nothing that it throws reaches JavaScript.
void withDispatcher(const std::function<void(producer::Dispatcher&)>& action);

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
