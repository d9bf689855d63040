// Passes a thread's collections and the turns of its event loop on to its captures, as they happen.
#include <utility>

#include "bind/bindings.h"
#include "bind/heap_watch.h"
#include "bind/libuv.h"
#include "bind/node_loop.h"
#include "bind/pool_watch.h"
#include "os/immortal.h"

namespace framescope::bind {

namespace {

// Node's own `gc` entries come only when the event loop turns, which is too late for the call that was hit, and in a
// batch program never. They come from these functions of V8. We look them up by their C++ names, which spell out
// their types, so the addon is tied to no version: where one differs, collections are reported as not seen.
// V8 also tells when it has run the microtasks, as Node has it do after every callback, and before it is called into.
struct V8Hooks {
  using Callback = void (*)(void* isolate, int type, int flags, void* data);
  using Add = void (*)(void* isolate, Callback callback, void* data, int types);
  using Remove = void (*)(void* isolate, Callback callback, void* data);
  using AddOrRemove = void (*)(void* isolate, void (*callback)(void* isolate, void* data), void* data);
  using AddOrRemovePlain = void (*)(void* isolate, void (*callback)(void* isolate));
  static constexpr int kAllTypes = -1;
  static constexpr int kFullCollection = 4;

  static constexpr const char* kCallback = "CallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_";
  void* (*currentIsolate)() = isolateMethod<void* (*)()>("10GetCurrentEv");
  Add addBefore = isolateMethod<Add>(std::string("21AddGCPrologue") + kCallback + "S2_");
  Add addAfter = isolateMethod<Add>(std::string("21AddGCEpilogue") + kCallback + "S2_");
  Remove removeBefore = isolateMethod<Remove>(std::string("24RemoveGCPrologue") + kCallback);
  Remove removeAfter = isolateMethod<Remove>(std::string("24RemoveGCEpilogue") + kCallback);
  AddOrRemove addAfterMicrotasks = isolateMethod<AddOrRemove>("30AddMicrotasksCompletedCallbackEPFvPS0_PvES2_");
  AddOrRemove removeAfterMicrotasks = isolateMethod<AddOrRemove>("33RemoveMicrotasksCompletedCallbackEPFvPS0_PvES2_");
  AddOrRemovePlain addBeforeCall = isolateMethod<AddOrRemovePlain>("28AddBeforeCallEnteredCallbackEPFvPS0_E");
  AddOrRemovePlain removeBeforeCall = isolateMethod<AddOrRemovePlain>("31RemoveBeforeCallEnteredCallbackEPFvPS0_E");

  [[nodiscard]] bool areFound() const {
    return currentIsolate != nullptr && addBefore != nullptr && addAfter != nullptr && removeBefore != nullptr &&
           removeAfter != nullptr && addAfterMicrotasks != nullptr && removeAfterMicrotasks != nullptr &&
           addBeforeCall != nullptr && removeBeforeCall != nullptr;
  }
};

struct Watch {
  napi_env env = nullptr;
  const V8Hooks* hooks = nullptr;
  void* isolate = nullptr;
  NodeLoop* loop = nullptr;
  bool isOn = false;
  unsigned pauseDepth = 0;
  uint16_t pausesScope = 0;
  uint16_t stallsScope = 0;
};

thread_local Watch threadWatch;

// V8 can start one kind of collection inside another.
void beforePause(void* /*isolate*/, int /*type*/, int /*flags*/, void* /*data*/) {
  threadWatch.loop->noteWork();
  if (threadWatch.pauseDepth++ == 0) withDispatcher([](producer::Dispatcher& to) { to.beginPause(); });
}

void afterPause(void* /*isolate*/, int type, int /*flags*/, void* /*data*/) {
  if (threadWatch.pauseDepth == 0) return;
  if (--threadWatch.pauseDepth == 0)
    withDispatcher([](producer::Dispatcher& to) { to.endPause(threadWatch.pausesScope); });
  if (type == V8Hooks::kFullCollection) lookAtHeap(HeapMoment::kAfterFullCollection);
  if (type < V8Hooks::kFullCollection) lookAtHeap(HeapMoment::kAfterMinorCollection);
}

void beforeCall(void* /*isolate*/) { threadWatch.loop->noteCall(); }

void afterMicrotasks(void* /*isolate*/, void* /*data*/) {
  threadWatch.loop->noteWork();
  withDispatcher([](producer::Dispatcher& to) { to.endCallback(); });
}

void beforePoll() {
  if (canWatchPool()) keepWatchingPool();
  if (threadWatch.loop->takeWork()) startTimersAfterWork();
  lookAtHeap(HeapMoment::kBeforePoll);
  withDispatcher([](producer::Dispatcher& to) {
    to.endCallback();
    to.endStretch(threadWatch.stallsScope, false);
  });
}

void switchWatch(bool isOn) {
  Watch& watch = threadWatch;
  if (std::exchange(watch.isOn, isOn) == isOn) return;
  if (watch.loop == nullptr) return;
  startTimersAfterWork();
  watch.loop->watch(isOn ? beforePoll : nullptr);
  if (canWatchPool()) isOn ? startWatchingPool() : stopWatchingPool();
  isOn ? startWatchingHeap(watch.env, watch.isolate) : stopWatchingHeap();
  if (isOn) {
    watch.hooks->addBefore(watch.isolate, beforePause, nullptr, V8Hooks::kAllTypes);
    watch.hooks->addAfter(watch.isolate, afterPause, nullptr, V8Hooks::kAllTypes);
    watch.hooks->addBeforeCall(watch.isolate, beforeCall);
    watch.hooks->addAfterMicrotasks(watch.isolate, afterMicrotasks, nullptr);
  } else {
    watch.hooks->removeAfterMicrotasks(watch.isolate, afterMicrotasks, nullptr);
    watch.hooks->removeBeforeCall(watch.isolate, beforeCall);
    watch.hooks->removeBefore(watch.isolate, beforePause, nullptr);
    watch.hooks->removeAfter(watch.isolate, afterPause, nullptr);
  }
}

void watchThread(const Napi::CallbackInfo& info) {
  threadWatch.pausesScope = static_cast<uint16_t>(info[0].As<Napi::Number>().Uint32Value());
  threadWatch.stallsScope = static_cast<uint16_t>(info[1].As<Napi::Number>().Uint32Value());
  switchWatch(true);
}

void unwatchThread(const Napi::CallbackInfo& /*info*/) { switchWatch(false); }

void endStretch(const Napi::CallbackInfo& /*info*/) {
  withDispatcher([](producer::Dispatcher& to) { to.endStretch(threadWatch.stallsScope, true); });
}

Napi::Value hasPool(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), os::immortal<producer::PoolLedger>().hasSeenJob());
}

}  // namespace

bool isLoopWatched() { return threadWatch.isOn && threadWatch.loop != nullptr; }

bool isCollectingGarbage() { return threadWatch.pauseDepth > 0; }

producer::Runtime exportRuntimeWatch(Napi::Env env, Napi::Object exports) {
  exports.Set("watchThread", Napi::Function::New<watchThread>(env));
  exports.Set("unwatchThread", Napi::Function::New<unwatchThread>(env));
  exports.Set("endStretch", Napi::Function::New<endStretch>(env));
  exports.Set("hasPool", Napi::Function::New<hasPool>(env));
  exportHeapWatch(env, exports);

  if (!isNode(env) || uv_metrics_info == nullptr) return {};
  static const V8Hooks hooks;
  if (!hooks.areFound()) return {};
  threadWatch = {.env = env, .hooks = &hooks, .isolate = hooks.currentIsolate(), .loop = new NodeLoop(env)};
  // Hooks run from the last to the first, so this one runs while the loop's object is still there.
  env.AddCleanupHook([] {
    switchWatch(false);
    threadWatch = {};
  });
  return {.tellsOfPauses = true, .tellsOfJobs = canWatchPool(), .loop = threadWatch.loop};
}

}  // namespace framescope::bind
