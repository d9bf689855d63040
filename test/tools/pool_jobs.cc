// An addon that framescope has never heard of. `nap(ms, cancels)` sleeps in libuv's pool, and gives a promise.
#include <node_api.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>

namespace {

struct Nap {
  int64_t ms = 0;
  napi_deferred deferred = nullptr;
  napi_async_work work = nullptr;
};

void execute(napi_env /*env*/, void* data) {
  std::this_thread::sleep_for(std::chrono::milliseconds(static_cast<Nap*>(data)->ms));
}

void complete(napi_env env, napi_status status, void* data) {
  const std::unique_ptr<Nap> nap(static_cast<Nap*>(data));
  napi_value wasCancelled = nullptr;
  napi_get_boolean(env, status == napi_cancelled, &wasCancelled);
  napi_resolve_deferred(env, nap->deferred, wasCancelled);
  napi_delete_async_work(env, nap->work);
}

napi_value start(napi_env env, napi_callback_info info) {
  std::array<napi_value, 2> given{};
  size_t count = given.size();
  napi_get_cb_info(env, info, &count, given.data(), nullptr, nullptr);
  auto* nap = new Nap;  // NOLINT(cppcoreguidelines-owning-memory): `complete` frees it
  bool cancels = false;
  napi_get_value_int64(env, given[0], &nap->ms);
  napi_get_value_bool(env, given[1], &cancels);
  napi_value promise = nullptr;
  napi_value name = nullptr;
  napi_create_promise(env, &nap->deferred, &promise);
  napi_create_string_utf8(env, "nap", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(env, nullptr, name, execute, complete, nap, &nap->work);
  napi_queue_async_work(env, nap->work);
  if (cancels) napi_cancel_async_work(env, nap->work);
  return promise;
}

}  // namespace

NAPI_MODULE_INIT() {
  napi_value nap = nullptr;
  napi_create_function(env, "nap", NAPI_AUTO_LENGTH, start, nullptr, &nap);
  return nap;
}
