#include "bind/node_loop.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "bind/libuv.h"
#include "os/clock.h"

namespace framescope::bind {

namespace {

// Those of all the loops that are watched, which share one pool.
std::atomic<uint32_t> allRequests = 0;

const UvLoopHead& headOf(const uv_loop_s* loop) { return *reinterpret_cast<const UvLoopHead*>(loop); }

}  // namespace

uint32_t poolSizeSetting() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): libuv reads it the same way
  const char* setting = std::getenv("UV_THREADPOOL_SIZE");
  return setting == nullptr ? 4 : std::clamp(static_cast<uint32_t>(std::strtol(setting, nullptr, 10)), 1U, 1024U);
}

struct NodeLoop::Job {
  NodeLoop* owner;
  std::vector<std::byte> request;
  std::shared_ptr<producer::PoolProbe> probe;
  bool isWithdrawn = false;
};

NodeLoop::NodeLoop(napi_env env) : prepare_(uv_handle_size(kUvPrepare)) {
  const auto onThreadEnd = [](napi_async_cleanup_hook_handle /*hook*/, void* self) {
    static_cast<NodeLoop*>(self)->close();
  };
  if (napi_get_uv_event_loop(env, &loop_) != napi_ok ||
      napi_add_async_cleanup_hook(env, onThreadEnd, this, &cleanup_) != napi_ok)
    throw Napi::Error::New(env);
  uv_prepare_init(loop_, prepare_.data());
  uv_handle_set_data(prepare_.data(), this);
  uv_unref(prepare_.data());
}

void NodeLoop::watch(void (*beforePoll)()) {
  beforePoll_ = beforePoll;
  if (beforePoll == nullptr) {
    uv_prepare_stop(prepare_.data());
    publishRequests(0);
    return;
  }
  uv_prepare_start(prepare_.data(), [](void* handle) {
    auto* self = static_cast<NodeLoop*>(uv_handle_get_data(handle));
    self->publishRequests(self->requests());
    self->beforePoll_();
  });
}

void NodeLoop::publishRequests(uint32_t requests) {
  if (requests != publishedRequests_) allRequests += requests - std::exchange(publishedRequests_, requests);
}

uint64_t NodeLoop::idleNs() const { return uv_metrics_idle_time(loop_); }

uint64_t NodeLoop::callbackStartNs() const { return uv_now(loop_) * 1'000'000; }

bool NodeLoop::hasMoreToServe() const { return headOf(loop_).activeHandles + requests() > 0; }

uint32_t NodeLoop::requests() const { return headOf(loop_).activeRequests - static_cast<uint32_t>(probes_.size()); }

uint64_t NodeLoop::socketsStamp() const {
  const auto add = [](void* handle, void* sum) {
    const int type = uv_handle_get_type(handle);
    if (type == kUvTcp || type == kUvPipe) *static_cast<uint64_t*>(sum) += 1 + uv_stream_get_write_queue_size(handle);
  };
  uint64_t stamp = 0;
  uv_walk(loop_, add, &stamp);
  return stamp;
}

uint32_t NodeLoop::sizeOfFullPool() {
  const uint32_t underWay = allRequests.load(std::memory_order_relaxed) - publishedRequests_ + requests();
  if (underWay == 0) return 0;
  // The program may set the size at any time before its first job.
  constexpr uint64_t kRereadMs = 1000;
  if (const uint64_t nowMs = uv_now(loop_); poolSize_ == 0 || nowMs - poolSizeReadAtMs_ >= kRereadMs) {
    poolSize_ = poolSizeSetting();
    poolSizeReadAtMs_ = nowMs;
  }
  return underWay >= poolSize_ ? poolSize_ : 0;
}

std::shared_ptr<producer::PoolProbe> NodeLoop::queueProbe() {
  if (isClosing_) return nullptr;
  auto job = std::make_unique<Job>(Job{.owner = this,
                                       .request = std::vector<std::byte>(uv_req_size(kUvWork)),
                                       .probe = std::make_shared<producer::PoolProbe>()});
  probes_[job->probe.get()] = job.get();
  uv_req_set_data(job->request.data(), job.get());
  const auto work = [](void* request) {
    static_cast<Job*>(uv_req_get_data(request))->probe->startedNs.store(os::monotonicNs(), std::memory_order_relaxed);
  };
  const auto afterWork = [](void* request, int /*status*/) {
    const std::unique_ptr<Job> done(static_cast<Job*>(uv_req_get_data(request)));
    done->owner->probes_.erase(done->probe.get());
    done->owner->deleteIfDone();
  };
  uv_queue_work(loop_, job->request.data(), work, afterWork);
  return job.release()->probe;
}

void NodeLoop::withdraw(const producer::PoolProbe& probe) {
  if (const auto found = probes_.find(&probe);
      found != probes_.end() && !std::exchange(found->second->isWithdrawn, true))
    uv_cancel(found->second->request.data());
}

void NodeLoop::close() {
  isClosing_ = true;
  watch(nullptr);
  for (const auto& [probe, job] : probes_) withdraw(*probe);
  uv_close(prepare_.data(), [](void* handle) {
    auto* self = static_cast<NodeLoop*>(uv_handle_get_data(handle));
    self->isClosed_ = true;
    self->deleteIfDone();
  });
}

void NodeLoop::deleteIfDone() {
  if (!isClosed_ || !probes_.empty()) return;
  napi_remove_async_cleanup_hook(cleanup_);
  delete this;
}

}  // namespace framescope::bind
