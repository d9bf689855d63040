#include "bind/node_loop.h"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "os/clock.h"
#include "os/growth.h"
#include "os/immortal.h"
#include "os/threads.h"
#include "producer/loop_sleeps.h"

namespace framescope::bind {

namespace {

struct WatchedLoops {
  std::mutex mutex;
  std::vector<uv_async_t*> nudges;
};

}  // namespace

void nudgeWatchedLoops() {
  auto& watched = os::immortal<WatchedLoops>();
  const std::scoped_lock lock(watched.mutex);
  for (uv_async_t* nudge : watched.nudges) uv_async_send(nudge);
}

uint32_t& ownRequests() {
  thread_local uint32_t count = 0;
  return count;
}

bool& isInOwnTimer() {
  thread_local bool isIn = false;
  return isIn;
}

uint32_t NodeLoop::programsRequests() const {
  return loop_->active_reqs.count - std::min(ownRequests(), loop_->active_reqs.count);
}

uint64_t NodeLoop::inputEvents() const {
  uv_metrics_t metrics{};
  uv_metrics_info(loop_, &metrics);
  return metrics.events;
}

NodeLoop::NodeLoop(napi_env env) : isMain_(os::currentTid() == getpid()) {
  const auto onThreadEnd = [](napi_async_cleanup_hook_handle /*hook*/, void* self) {
    static_cast<NodeLoop*>(self)->close();
  };
  if (napi_get_uv_event_loop(env, &loop_) != napi_ok ||
      napi_add_async_cleanup_hook(env, onThreadEnd, this, &cleanup_) != napi_ok)
    throw Napi::Error::New(env);
  poll_ = std::make_shared<producer::LoopPoll>(uv_backend_fd(loop_));
  uv_prepare_init(loop_, prepare_.get());
  uv_check_init(loop_, check_.get());
  uv_async_init(loop_, nudge_.get(), nullptr);
  for (uv_handle_t* handle : {prepare_.asHandle(), check_.asHandle(), nudge_.asHandle()}) {
    handle->data = this;
    uv_unref(handle);
  }
}

void NodeLoop::watch(void (*beforePoll)()) {
  {
    auto& watched = os::immortal<WatchedLoops>();
    const std::scoped_lock lock(watched.mutex);
    std::erase(watched.nudges, nudge_.get());
    if (beforePoll != nullptr) watched.nudges.push_back(nudge_.get());
  }
  beforePoll_ = beforePoll;
  idleNsAtPoll_ = uv_metrics_idle_time(loop_);
  wokeAtNs_.reset();
  polledAtNs_ = sleptNs_ = 0;
  poll_->setWaiting(false);
  if (beforePoll == nullptr) {
    uv_prepare_stop(prepare_.get());
    uv_check_stop(check_.get());
    return;
  }
  // libuv calls back for input inside its poll, and for timers only after this handle.
  if (isMain_)
    uv_check_start(check_.get(), [](uv_check_t* handle) { static_cast<NodeLoop*>(handle->data)->isInPoll_ = false; });
  uv_prepare_start(prepare_.get(), [](uv_prepare_t* handle) {
    auto* self = static_cast<NodeLoop*>(handle->data);
    self->beforePoll_();
    self->polledFor_ = self->loop_->active_handles + self->programsRequests();
    self->idleNsAtPoll_ = uv_metrics_idle_time(self->loop_);
    self->wokeAtNs_.reset();
    self->isInPoll_ = true;
    self->poll_->setWaiting(true);
    if (!self->isMain_) return;
    self->polledAtNs_ = os::monotonicNs();
    self->inputEventsAtPoll_ = self->inputEvents();
  });
}

// libuv's idle time tells whether a poll slept, but not for how long: it starts afresh whenever a signal interrupts the
// poll, as a profiler's do. So the poll ended at the first sign of work, and not later than the loop's own clock says.
void NodeLoop::noteWork() {
  // That clock has whole milliseconds, and may be one behind.
  constexpr uint64_t kLeewayMs = 2;
  poll_->setWaiting(false);
  if (wokeAtNs_ || uv_metrics_idle_time(loop_) == idleNsAtPoll_) return;
  wokeAtNs_ = std::min(os::monotonicNs(), (uv_now(loop_) + kLeewayMs) * 1'000'000);
  if (polledAtNs_ != 0) sleptNs_ += os::growth(polledAtNs_, *wokeAtNs_);
}

void NodeLoop::noteCall() {
  noteWork();
  (isInOwnTimer() ? hasRunOwnTimer_ : hasRunProgram_) = true;
  if (sleptNs_ == 0 || isInOwnTimer()) return;
  auto& sleeps = os::immortal<producer::LoopSleeps>();
  // Some input reaches JavaScript only after the poll, such as a worker's end, which closes a handle first.
  const bool hadInput = isInPoll_ || inputEvents() != inputEventsAtPoll_;
  (hadInput ? sleeps.untilInputNs : sleeps.untilTimerNs) += std::exchange(sleptNs_, 0);
}

bool NodeLoop::takeWork() {
  const bool hasRunOwnTimer = std::exchange(hasRunOwnTimer_, false);
  return std::exchange(hasRunProgram_, false) || !hasRunOwnTimer;
}

std::optional<uint64_t> NodeLoop::wokeAtNs() {
  noteWork();
  return wokeAtNs_;
}

// If the last poll waited for only one thing, any requests were made in this stretch, and so were not kept waiting.
bool NodeLoop::hasMoreToServe() const {
  return loop_->active_handles > 0 || (programsRequests() > 0 && polledFor_ > 1);
}

void NodeLoop::close() {
  watch(nullptr);
  for (uv_handle_t* each : {prepare_.asHandle(), check_.asHandle(), nudge_.asHandle()}) {
    uv_close(each, [](uv_handle_t* handle) {
      auto* self = static_cast<NodeLoop*>(handle->data);
      if (--self->openHandles_ > 0) return;
      napi_remove_async_cleanup_hook(self->cleanup_);
      delete self;
    });
  }
}

}  // namespace framescope::bind
