#include "os/threads.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "bind/bindings.h"
#include "bind/node_loop.h"
#include "bind/pool_watch.h"
#include "os/child_usage.h"
#include "os/cpu_quota.h"
#include "os/immortal.h"
#include "os/thread_names.h"
#include "session/capture_slots.h"

namespace framescope::bind {

namespace {

pid_t toTid(const Napi::Value& value) { return value.As<Napi::Number>().Int32Value(); }

Napi::Value currentTid(const Napi::CallbackInfo& info) { return Napi::Number::New(info.Env(), os::currentTid()); }

Napi::Value listThreads(const Napi::CallbackInfo& info) {
  auto result = Napi::Array::New(info.Env());
  for (const pid_t tid : os::listThreads().value_or(std::vector<pid_t>())) {
    if (tid != os::ServiceThread::runningTid()) result.Set(result.Length(), tid);
  }
  return result;
}

Napi::Value readOsName(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), os::readOsName(toTid(info[0])).value_or(""));
}

Napi::Value namedThreads(const Napi::CallbackInfo& info) {
  auto result = Napi::Array::New(info.Env());
  for (const os::ThreadName& name : os::immortal<os::ThreadNames>().living()) {
    auto entry = Napi::Object::New(info.Env());
    entry.Set("tid", name.tid);
    entry.Set("full", name.full);
    entry.Set("os", name.os);
    entry.Set("chosenByItself", name.chosenByItself);
    result.Set(result.Length(), entry);
  }
  return result;
}

Napi::Value nameThread(const Napi::CallbackInfo& info) {
  const pid_t tid = toTid(info[0]);
  const std::string full = info[1].As<Napi::String>();
  const bool renamed = os::immortal<os::ThreadNames>().assign(tid, full, info[2].As<Napi::String>());
  if (renamed) {
    nvtx::nameThread(tid, full);
    for (const auto& capture : session::CaptureSlots::instance().running()) {
      if (capture) capture->renameThread(tid, full, true);
    }
  }
  return Napi::Boolean::New(info.Env(), renamed);
}

// The name is not remembered as the program's, so one that the program gives later takes its place.
void labelThread(const Napi::CallbackInfo& info) {
  const pid_t tid = toTid(info[0]);
  const std::string name = info[1].As<Napi::String>();
  // The main thread's name is the process's, by which people find and signal it.
  if (tid == getpid()) {
    nvtx::nameThread(tid, name);
    return;
  }
  const bool isAnothersWorker =
      tid != os::currentTid() && std::ranges::count(producer::Switchboard::instance().threads(), tid) > 0;
  if (isAnothersWorker || !os::writeOsName(tid, name)) return;
  nvtx::nameThread(tid, name);
  for (const auto& capture : session::CaptureSlots::instance().running()) {
    if (capture) capture->renameThread(tid, name, false);
  }
}

Napi::Value isProcessRunning(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), os::isProcessRunning(toTid(info[0])));
}

Napi::Value isHelperRunning(const Napi::CallbackInfo& info) {
  std::vector<pid_t> others = producer::Switchboard::instance().threads();
  others.push_back(os::ServiceThread::runningTid());
  const auto isRunningHelper = [&](pid_t tid) { return std::ranges::count(others, tid) == 0 && os::isRunning(tid); };
  return Napi::Boolean::New(info.Env(),
                            std::ranges::any_of(os::listThreads().value_or(std::vector<pid_t>()), isRunningHelper));
}

void watchChild(const Napi::CallbackInfo& info) { os::child_usage::watch(info[0].As<Napi::Number>().Int32Value()); }

Napi::Value takeChildUsage(const Napi::CallbackInfo& info) {
  const auto usage = os::child_usage::take(info[0].As<Napi::Number>().Int32Value());
  if (!usage) return info.Env().Undefined();
  auto result = Napi::Object::New(info.Env());
  result.Set("cpuNs", static_cast<double>(usage->cpuNs));
  result.Set("peakBytes", static_cast<double>(usage->peakBytes));
  return result;
}

Napi::Value stayOnThisCpu(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), os::stayOnThisCpu());
}

Napi::Value poolSize(const Napi::CallbackInfo& info) { return Napi::Number::New(info.Env(), poolSizeSetting()); }

Napi::Value cpuQuota(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), os::CpuQuota(info[0].As<Napi::String>().Utf8Value()).cores());
}

struct Gathering {
  std::mutex mutex;
  std::condition_variable complete;
  uint32_t missing = 0;
  std::chrono::microseconds patience{};
};

// A job that finds out which pool thread runs it. It waits for the other visits, so that they land on other threads,
// but only briefly: the pool has the program's work to do.
class PoolVisit : public Napi::AsyncWorker {
 public:
  PoolVisit(Napi::Env env, std::shared_ptr<Gathering> gathering)
      : AsyncWorker(env, "framescope.nameThreadPool"), gathering_(std::move(gathering)), result_(env) {
    ++ownRequests();
  }
  PoolVisit(const PoolVisit&) = delete;
  PoolVisit& operator=(const PoolVisit&) = delete;
  ~PoolVisit() override { --ownRequests(); }

  [[nodiscard]] Napi::Promise promise() const { return result_.Promise(); }

 protected:
  void Execute() override {
    tid_ = os::currentTid();
    std::unique_lock lock(gathering_->mutex);
    if (--gathering_->missing == 0) gathering_->complete.notify_all();
    gathering_->complete.wait_for(lock, gathering_->patience, [&] { return gathering_->missing == 0; });
  }

  void OnOK() override { result_.Resolve(Napi::Number::New(Env(), tid_)); }

 private:
  std::shared_ptr<Gathering> gathering_;
  Napi::Promise::Deferred result_;
  pid_t tid_ = 0;
};

Napi::Value visitPool(const Napi::CallbackInfo& info) {
  const uint32_t count = info[0].As<Napi::Number>();
  const auto gathering = std::make_shared<Gathering>();
  gathering->missing = count;
  gathering->patience = std::chrono::microseconds(info[1].As<Napi::Number>().Uint32Value());
  auto promises = Napi::Array::New(info.Env());
  for (uint32_t index = 0; index < count; ++index) {
    auto* visit = new PoolVisit(info.Env(), gathering);  // it deletes itself when done
    promises.Set(index, visit->promise());
    isQueuingOwnJobs() = true;
    visit->Queue();
    isQueuingOwnJobs() = false;
  }
  return promises;
}

}  // namespace

void exportThreads(Napi::Env env, Napi::Object exports) {
  exports.Set("currentTid", Napi::Function::New<currentTid>(env));
  exports.Set("listThreads", Napi::Function::New<listThreads>(env));
  exports.Set("readOsName", Napi::Function::New<readOsName>(env));
  exports.Set("namedThreads", Napi::Function::New<namedThreads>(env));
  exports.Set("nameThread", Napi::Function::New<nameThread>(env));
  exports.Set("labelThread", Napi::Function::New<labelThread>(env));
  exports.Set("isProcessRunning", Napi::Function::New<isProcessRunning>(env));
  exports.Set("isHelperRunning", Napi::Function::New<isHelperRunning>(env));
  exports.Set("watchChild", Napi::Function::New<watchChild>(env));
  exports.Set("takeChildUsage", Napi::Function::New<takeChildUsage>(env));
  exports.Set("stayOnThisCpu", Napi::Function::New<stayOnThisCpu>(env));
  exports.Set("poolSize", Napi::Function::New<poolSize>(env));
  exports.Set("cpuQuota", Napi::Function::New<cpuQuota>(env));
  exports.Set("visitPool", Napi::Function::New<visitPool>(env));
}

}  // namespace framescope::bind
