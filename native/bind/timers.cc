// Timers on the thread's event loop. They go straight to libuv, because a program's tests may replace any of Node's.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "bind/bindings.h"
#include "bind/libuv.h"
#include "bind/node_loop.h"
#include "os/clock.h"

namespace framescope::bind {

namespace {

class Timer;
// Not a plain thread_local object: the main thread's would be destroyed at exit, before Node's last callbacks.
thread_local std::vector<Timer*>* threadTimers = nullptr;
thread_local uint64_t lastTimerId = 0;

// A handle that is used again and again, and closed only when its thread ends. Closing one makes the loop turn, and
// would call a program's `beforeExit` handler a second time.
class Timer {
 public:
  explicit Timer(napi_env env) : env_(env) {
    uv_loop_t* loop = nullptr;
    const auto onThreadEnd = [](napi_async_cleanup_hook_handle /*hook*/, void* self) {
      static_cast<Timer*>(self)->close();
    };
    if (napi_get_uv_event_loop(env, &loop) != napi_ok ||
        napi_add_async_cleanup_hook(env, onThreadEnd, this, &cleanup_) != napi_ok)
      throw Napi::Error::New(env);
    uv_timer_init(loop, handle_.get());
    handle_.get()->data = this;
  }

  // 0 while it is free.
  [[nodiscard]] uint64_t id() const { return id_; }

  void set(const Napi::Function& callback, uint64_t ms, bool keepsAlive) {
    callback_ = Napi::Persistent(callback);
    id_ = ++lastTimerId;
    (keepsAlive ? uv_ref : uv_unref)(handle_.asHandle());
    unstartedMs_ = ms;
  }

  // It does nothing unless the timer is set and has not started.
  void start() {
    const auto onTime = [](uv_timer_t* handle) { static_cast<Timer*>(handle->data)->fire(); };
    if (const auto ms = std::exchange(unstartedMs_, std::nullopt)) uv_timer_start(handle_.get(), onTime, *ms, 0);
  }

  void stop() {
    uv_timer_stop(handle_.get());
    callback_.Reset();
    unstartedMs_.reset();
    id_ = 0;
  }

 private:
  void close() {
    stop();
    std::erase(*threadTimers, this);
    if (threadTimers->empty()) delete std::exchange(threadTimers, nullptr);
    uv_close(handle_.asHandle(), [](uv_handle_t* handle) {
      const auto* self = static_cast<Timer*>(handle->data);
      napi_remove_async_cleanup_hook(self->cleanup_);
      delete self;
    });
  }

  // Node-API's C functions, because the C++ ones throw while a worker is being terminated.
  void fire() {
    const Napi::HandleScope scope(env_);
    napi_value function = nullptr;
    const bool isCallable = napi_get_reference_value(env_, callback_, &function) == napi_ok;
    stop();
    if (!isCallable) return;
    isInOwnTimer() = true;
    const napi_status status = napi_make_callback(env_, nullptr, function, function, 0, nullptr, nullptr);
    isInOwnTimer() = false;
    if (status == napi_ok) return;
    // The program's own ticks run in that call too, and what they throw is its uncaught exception.
    bool hasThrown = false;
    napi_value error = nullptr;
    if (napi_is_exception_pending(env_, &hasThrown) == napi_ok && hasThrown &&
        napi_get_and_clear_last_exception(env_, &error) == napi_ok)
      napi_fatal_exception(env_, error);
  }

  napi_env env_;
  uint64_t id_ = 0;
  std::optional<uint64_t> unstartedMs_;
  UvStruct<uv_timer_t> handle_{UV_TIMER};
  Napi::FunctionReference callback_;
  napi_async_cleanup_hook_handle cleanup_ = nullptr;
};

Timer* findTimer(uint64_t id) {
  if (threadTimers == nullptr) return nullptr;
  const auto found = std::ranges::find(*threadTimers, id, &Timer::id);
  return found == threadTimers->end() ? nullptr : *found;
}

Napi::Value setTimer(const Napi::CallbackInfo& info) {
  Timer* timer = findTimer(0);
  if (timer == nullptr) {
    if (threadTimers == nullptr) threadTimers = new std::vector<Timer*>();
    timer = threadTimers->emplace_back(new Timer(info.Env()));
  }
  timer->set(info[0].As<Napi::Function>(), info[1].As<Napi::Number>().Uint32Value(), info[2].ToBoolean());
  const bool waitsForWork = info[3].ToBoolean() && isLoopWatched();
  if (!waitsForWork) timer->start();
  return Napi::Number::New(info.Env(), static_cast<double>(timer->id()));
}

void clearTimer(const Napi::CallbackInfo& info) {
  if (Timer* timer = findTimer(static_cast<uint64_t>(info[0].As<Napi::Number>().Int64Value()))) timer->stop();
}

Napi::Value wallClockMs(const Napi::CallbackInfo& info) {
  constexpr double kNsPerMs = 1e6;
  return Napi::Number::New(info.Env(), static_cast<double>(os::readClock(CLOCK_REALTIME).value_or(0)) / kNsPerMs);
}

}  // namespace

void startTimersAfterWork() {
  if (threadTimers != nullptr) std::ranges::for_each(*threadTimers, &Timer::start);
}

void exportTimers(Napi::Env env, Napi::Object exports) {
  exports.Set("setTimer", Napi::Function::New<setTimer>(env));
  exports.Set("clearTimer", Napi::Function::New<clearTimer>(env));
  exports.Set("wallClockMs", Napi::Function::New<wallClockMs>(env));
}

}  // namespace framescope::bind
