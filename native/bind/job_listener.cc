#include "bind/job_listener.h"

#include <utility>

#include "bind/bindings.h"
#include "bind/pool_watch.h"

namespace framescope::bind {

namespace {

struct JobListener {
  Napi::FunctionReference onQueued;
  Napi::FunctionReference onDelivered;
  bool isOn = false;
};

thread_local JobListener* threadJobListener = nullptr;

// Node-API's C functions, because the C++ ones throw while a worker is being terminated. The listener throws only if
// the stack is full, and that must not reach the addon.
template <typename MakeArgument>
uint64_t callListener(const Napi::FunctionReference& listener, const MakeArgument& makeArgument) {
  napi_env env = listener.Env();
  napi_handle_scope scope = nullptr;
  if (napi_open_handle_scope(env, &scope) != napi_ok) return 0;
  napi_value function = nullptr;
  napi_value value = nullptr;
  int64_t answer = 0;
  if (napi_get_reference_value(env, listener, &function) == napi_ok && makeArgument(env, &value) == napi_ok &&
      napi_call_function(env, function, function, 1, &value, &value) == napi_ok) {
    napi_get_value_int64(env, value, &answer);
  } else {
    napi_get_and_clear_last_exception(env, &value);
  }
  napi_close_handle_scope(env, scope);
  return static_cast<uint64_t>(answer);
}

void switchListener(bool isOn) {
  if (threadJobListener == nullptr || std::exchange(threadJobListener->isOn, isOn) == isOn) return;
  isOn ? startWatchingPool() : stopWatchingPool();
}

void listenToJobs(const Napi::CallbackInfo& info) {
  if (threadJobListener == nullptr) {
    threadJobListener = new JobListener{.onQueued = Napi::Persistent(info[0].As<Napi::Function>()),
                                        .onDelivered = Napi::Persistent(info[1].As<Napi::Function>())};
    info.Env().AddCleanupHook([] {
      switchListener(false);
      delete std::exchange(threadJobListener, nullptr);
    });
  }
  switchListener(true);
}

void ignoreJobs(const Napi::CallbackInfo& /*info*/) { switchListener(false); }

Napi::Value nameOfAddon(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), os::nameOfLibrary(info[0].As<Napi::String>()));
}

}  // namespace

// A finalizer may queue a job in the middle of a collection, when no JavaScript may run.
bool hasJobListener() { return threadJobListener != nullptr && threadJobListener->isOn && !isCollectingGarbage(); }

uint64_t offerJob(const os::Library& library) {
  return callListener(threadJobListener->onQueued, [&](napi_env env, napi_value* path) {
    return napi_create_string_utf8(env, library.path.data(), library.path.size(), path);
  });
}

void tellOfDelivery(uint64_t span) {
  if (threadJobListener == nullptr) return;
  callListener(threadJobListener->onDelivered, [&](napi_env env, napi_value* handle) {
    return napi_create_int64(env, static_cast<int64_t>(span), handle);
  });
}

void exportJobListener(Napi::Env env, Napi::Object exports) {
  exports.Set("nameOfAddon", Napi::Function::New<nameOfAddon>(env));
  if (!isNode(env) || !canWatchPool()) return;
  exports.Set("listenToJobs", Napi::Function::New<listenToJobs>(env));
  exports.Set("ignoreJobs", Napi::Function::New<ignoreJobs>(env));
}

}  // namespace framescope::bind
