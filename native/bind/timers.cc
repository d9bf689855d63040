// Timers on the thread's event loop. They go straight to libuv, because a program's tests may replace any of Node's.
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "bind/bindings.h"
#include "os/clock.h"

// The few functions of libuv that this needs, whose interface is fixed. They are weak, because other runtimes lack
// them. NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak, gnu::visibility("default")]] size_t uv_handle_size(int type);
[[gnu::weak, gnu::visibility("default")]] void* uv_handle_get_data(const void* handle);
[[gnu::weak, gnu::visibility("default")]] void uv_handle_set_data(void* handle, void* data);
[[gnu::weak, gnu::visibility("default")]] void uv_unref(void* handle);
[[gnu::weak, gnu::visibility("default")]] void uv_close(void* handle, void (*onClosed)(void*));
[[gnu::weak, gnu::visibility("default")]] int uv_timer_init(uv_loop_s* loop, void* timer);
[[gnu::weak, gnu::visibility("default")]] int uv_timer_start(void* timer, void (*onDue)(void*), uint64_t ms,
                                                             uint64_t repeatMs);
}
// NOLINTEND(readability-identifier-naming)

namespace framescope::bind {

namespace {

class Timer;
// Not a plain thread_local object: the main thread's would be destroyed at exit, before Node's last callbacks.
thread_local std::map<uint64_t, Timer*>* pendingTimers = nullptr;
thread_local uint64_t lastTimer = 0;

// Fires once. It deletes itself when libuv has let go of it.
class Timer {
 public:
  Timer(const Napi::Function& callback, uint64_t ms, bool keepsAlive)
      : id_(++lastTimer), handle_(uv_handle_size(kTimerType)), callback_(Napi::Persistent(callback)) {
    uv_loop_s* loop = nullptr;
    const auto onThreadEnd = [](napi_async_cleanup_hook_handle /*hook*/, void* self) {
      static_cast<Timer*>(self)->close();
    };
    if (napi_get_uv_event_loop(callback.Env(), &loop) != napi_ok ||
        napi_add_async_cleanup_hook(callback.Env(), onThreadEnd, this, &cleanup_) != napi_ok)
      throw Napi::Error::New(callback.Env());
    if (pendingTimers == nullptr) pendingTimers = new std::map<uint64_t, Timer*>();
    pendingTimers->emplace(id_, this);
    uv_timer_init(loop, handle_.data());
    uv_handle_set_data(handle_.data(), this);
    uv_timer_start(handle_.data(), [](void* handle) { owning(handle)->fire(); }, ms, 0);
    if (!keepsAlive) uv_unref(handle_.data());
  }

  [[nodiscard]] uint64_t id() const { return id_; }

  void close() {
    if (pendingTimers == nullptr || pendingTimers->erase(id_) == 0) return;
    if (pendingTimers->empty()) delete std::exchange(pendingTimers, nullptr);
    uv_close(handle_.data(), [](void* handle) {
      Timer* self = owning(handle);
      self->callback_.Reset();
      napi_remove_async_cleanup_hook(self->cleanup_);
      delete self;
    });
  }

 private:
  static constexpr int kTimerType = 13;  // UV_TIMER

  static Timer* owning(void* handle) { return static_cast<Timer*>(uv_handle_get_data(handle)); }

  // Node-API's C functions, because the C++ ones throw while a worker is being terminated.
  void fire() {
    close();
    napi_env env = callback_.Env();
    const Napi::HandleScope scope(env);
    napi_value function = nullptr;
    napi_value error = nullptr;
    if (napi_get_reference_value(env, callback_, &function) != napi_ok) return;
    napi_make_callback(env, nullptr, function, function, 0, nullptr, nullptr);
    napi_get_and_clear_last_exception(env, &error);
  }

  uint64_t id_;
  std::vector<std::byte> handle_;
  Napi::FunctionReference callback_;
  napi_async_cleanup_hook_handle cleanup_ = nullptr;
};

Napi::Value setTimer(const Napi::CallbackInfo& info) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it deletes itself
  const auto* timer =
      new Timer(info[0].As<Napi::Function>(), info[1].As<Napi::Number>().Uint32Value(), info[2].ToBoolean());
  return Napi::Number::New(info.Env(), static_cast<double>(timer->id()));
}

void clearTimer(const Napi::CallbackInfo& info) {
  if (pendingTimers == nullptr) return;
  const auto found = pendingTimers->find(static_cast<uint64_t>(info[0].As<Napi::Number>().Int64Value()));
  if (found != pendingTimers->end()) found->second->close();
}

Napi::Value wallClockMs(const Napi::CallbackInfo& info) {
  constexpr double kNsPerMs = 1e6;
  return Napi::Number::New(info.Env(), static_cast<double>(os::readClock(CLOCK_REALTIME).value_or(0)) / kNsPerMs);
}

}  // namespace

void exportTimers(Napi::Env env, Napi::Object exports) {
  exports.Set("setTimer", Napi::Function::New<setTimer>(env));
  exports.Set("clearTimer", Napi::Function::New<clearTimer>(env));
  exports.Set("wallClockMs", Napi::Function::New<wallClockMs>(env));
}

}  // namespace framescope::bind
