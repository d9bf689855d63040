#include "bind/node_loop.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "os/clock.h"
#include "os/file.h"

namespace framescope::bind {

namespace {

// Those of all the loops that are watched, which share one pool.
std::atomic<uint32_t> allRequests = 0;

// The pool took its size from the environment when it started, which we did not see. So it is one of these two: the
// setting of the process's start, or that of the moment at which the pool was proved to exist. Until then they are 0.
std::atomic<uint32_t> leastPoolSize = 0;
std::atomic<uint32_t> mostPoolSize = 0;

uint32_t poolSizeOf(const char* setting) {
  return setting == nullptr ? 4 : std::clamp(static_cast<uint32_t>(std::strtol(setting, nullptr, 10)), 1U, 1024U);
}

}  // namespace

// NOLINTNEXTLINE(concurrency-mt-unsafe): libuv reads it the same way
uint32_t poolSizeSetting() { return poolSizeOf(std::getenv("UV_THREADPOOL_SIZE")); }

struct NodeLoop::Job {
  NodeLoop* owner;
  UvStruct<uv_work_t> request{UV_WORK};
  std::shared_ptr<producer::PoolProbe> probe;
  bool isWithdrawn = false;
};

NodeLoop::NodeLoop(napi_env env) : env_(env) {
  const auto onThreadEnd = [](napi_async_cleanup_hook_handle /*hook*/, void* self) {
    static_cast<NodeLoop*>(self)->close();
  };
  if (napi_get_uv_event_loop(env, &loop_) != napi_ok ||
      napi_add_async_cleanup_hook(env, onThreadEnd, this, &cleanup_) != napi_ok)
    throw Napi::Error::New(env);
  uv_prepare_init(loop_, prepare_.get());
  prepare_.get()->data = this;
  uv_unref(prepare_.asHandle());
}

void NodeLoop::watch(void (*beforePoll)()) {
  beforePoll_ = beforePoll;
  if (beforePoll == nullptr) {
    uv_prepare_stop(prepare_.get());
    publishRequests(0);
    return;
  }
  uv_prepare_start(prepare_.get(), [](uv_prepare_t* handle) {
    auto* self = static_cast<NodeLoop*>(handle->data);
    self->publishRequests(self->requests());
    self->beforePoll_();
    self->polledFor_ = self->loop_->active_handles + self->requests();
    self->wait_.reset();
    if (uv_backend_timeout(self->loop_) != 0)
      self->wait_ = {.startNs = os::monotonicNs(), .idleNsBefore = uv_metrics_idle_time(self->loop_)};
  });
}

void NodeLoop::publishRequests(uint32_t requests) {
  if (requests != publishedRequests_) allRequests += requests - std::exchange(publishedRequests_, requests);
}

int NodeLoop::pollFd() const { return uv_backend_fd(loop_); }

uint64_t NodeLoop::idleNs() const { return uv_metrics_idle_time(loop_) + uncountedIdleNs_; }

// When a signal interrupts a poll, libuv polls again and forgets how long it had idled. That would pass for a stall.
// It shows as a long poll with next to no idle time, which by the loop's own clock has only just returned.
void NodeLoop::noteCallbackStart() {
  constexpr uint64_t kMomentNs = 3'000'000;
  const auto wait = std::exchange(wait_, std::nullopt);
  if (!wait) return;
  const uint64_t returnedNs = uv_now(loop_) * 1'000'000;
  if (returnedNs < wait->startNs + kMomentNs) return;
  const uint64_t countedNs = uv_metrics_idle_time(loop_) - wait->idleNsBefore;
  if (countedNs < kMomentNs / 3 && os::monotonicNs() < returnedNs + (4 * kMomentNs))
    uncountedIdleNs_ += returnedNs - wait->startNs - countedNs;
}

void NodeLoop::noteCallbackEnd() {
  noteWork();
  callbackEndNs_ = os::monotonicNs();
}

uint64_t NodeLoop::callbackEndNs() const { return callbackEndNs_; }

// If the last poll waited for only one thing, this stretch made the requests itself, and they have not waited for it.
bool NodeLoop::hasMoreToServe() const { return loop_->active_handles > 0 || (requests() > 0 && polledFor_ > 1); }

uint32_t NodeLoop::requests() const { return loop_->active_reqs.count - static_cast<uint32_t>(probes_.size()); }

uint64_t NodeLoop::socketsStamp() const {
  const auto add = [](uv_handle_t* handle, void* sum) {
    const uv_handle_type type = uv_handle_get_type(handle);
    uint64_t& total = *static_cast<uint64_t*>(sum);
    if (type == UV_UDP) total += uv_udp_get_send_queue_count(reinterpret_cast<uv_udp_t*>(handle));
    if (type != UV_TCP && type != UV_NAMED_PIPE) return;
    const auto* stream = reinterpret_cast<uv_stream_t*>(handle);
    total += 1 + uv_stream_get_write_queue_size(stream);
    // Its own address stands for a stream, so that one which connects cannot cancel out one which shuts down.
    if (uv_is_writable(stream) != 0) total += reinterpret_cast<uintptr_t>(stream);
  };
  uint64_t stamp = 0;
  uv_walk(loop_, add, &stamp);
  return stamp;
}

// Node lists its requests by their types. All are counted as sockets' if it cannot be asked.
uint32_t NodeLoop::socketRequests() const {
  try {
    const Napi::Object process = Napi::Env(env_).Global().Get("process").ToObject();
    const auto types = process.Get("getActiveResourcesInfo").As<Napi::Function>().Call(process, {}).As<Napi::Array>();
    uint32_t count = 0;
    for (uint32_t index = 0; index < types.Length(); ++index) {
      const std::string type = types.Get(index).ToString();
      for (const char* verb : {"Connect", "Write", "Shutdown", "Send"})
        count += type.find(verb) != std::string::npos ? 1 : 0;
    }
    return count;
  } catch (const Napi::Error&) {
    return requests();
  }
}

bool NodeLoop::hasPool() {
  if (leastPoolSize.load(std::memory_order_relaxed) != 0) return true;
  if (requests() <= socketRequests()) return false;
  const auto first = os::firstSetting("UV_THREADPOOL_SIZE");
  const auto [least, most] = std::minmax({poolSizeOf(first ? first->c_str() : nullptr), poolSizeSetting()});
  mostPoolSize = most;
  leastPoolSize = least;
  return true;
}

bool NodeLoop::mayPoolBeFull() const {
  const uint32_t underWay = allRequests.load(std::memory_order_relaxed) - publishedRequests_ + requests();
  return underWay >= std::max(leastPoolSize.load(std::memory_order_relaxed), 1U);
}

uint32_t NodeLoop::poolSize() const { return leastPoolSize == mostPoolSize ? leastPoolSize.load() : 0; }

std::shared_ptr<producer::PoolProbe> NodeLoop::queueProbe() {
  if (isClosing_) return nullptr;
  auto job = std::make_unique<Job>(Job{.owner = this, .probe = std::make_shared<producer::PoolProbe>()});
  probes_[job->probe.get()] = job.get();
  job->request.get()->data = job.get();
  const auto work = [](uv_work_t* request) {
    static_cast<Job*>(request->data)->probe->startedNs.store(os::monotonicNs(), std::memory_order_relaxed);
  };
  const auto afterWork = [](uv_work_t* request, int /*status*/) {
    const std::unique_ptr<Job> done(static_cast<Job*>(request->data));
    done->owner->probes_.erase(done->probe.get());
    done->owner->deleteIfDone();
  };
  uv_queue_work(loop_, job->request.get(), work, afterWork);
  return job.release()->probe;
}

void NodeLoop::withdraw(const producer::PoolProbe& probe) {
  if (const auto found = probes_.find(&probe);
      found != probes_.end() && !std::exchange(found->second->isWithdrawn, true))
    uv_cancel(found->second->request.asRequest());
}

void NodeLoop::close() {
  isClosing_ = true;
  watch(nullptr);
  for (const auto& [probe, job] : probes_) withdraw(*probe);
  uv_close(prepare_.asHandle(), [](uv_handle_t* handle) {
    auto* self = static_cast<NodeLoop*>(handle->data);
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
