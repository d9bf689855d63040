#include "bind/heap_watch.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bind/bindings.h"
#include "memory/allocations.h"
#include "memory/malloc_hooks.h"
#include "memory/script_heaps.h"
#include "os/clock.h"
#include "os/immortal.h"
#include "os/threads.h"
#include "session/capture_slots.h"

namespace framescope::bind {

namespace {

constexpr uint64_t kLeastHeapGapNs = 10'000'000;
// V8's sampling slows allocation a little, and a heap that stays smaller than this is nobody's problem.
constexpr uint64_t kLeastSampledHeap = uint64_t{24} << 20U;
constexpr uint64_t kObjectSampleGap = uint64_t{512} * 1024;
constexpr int kObjectStackDepth = 24;

// These layouts of V8's are the same from Node 20 to 26. Where a symbol is missing, that feature is left out.
template <typename Element>
struct V8Vector {
  const Element* first;
  const Element* last;
  const Element* endOfRoom;

  [[nodiscard]] std::span<const Element> all() const { return {first, last}; }
};

// v8::AllocationProfile::Node.
struct ProfileNode {
  struct Allocation {
    size_t size;
    unsigned count;
  };

  napi_value name;
  napi_value script;
  int scriptId;
  int position;
  int line;
  int column;
  uint32_t id;
  V8Vector<const ProfileNode*> children;
  V8Vector<Allocation> allocations;
};

// The table of v8::AllocationProfile's virtual functions.
struct ProfileMethods {
  const ProfileNode* (*rootOf)(void* profile);
  void* samples;
  void* destroy;
  void (*destroyAndFree)(void* profile);
};

struct V8Heap {
  template <typename Function>
  static Function profilerMethod(const std::string& name) {
    return reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, ("_ZN2v812HeapProfiler" + name).c_str()));
  }

  using Interrupt = void (*)(void* isolate, void (*callback)(void* isolate, void* data), void* data);
  using StartSampling = bool (*)(void* profiler, uint64_t gap, int depth, int flags);

  void (*measure)(void*,
                  size_t*) = isolateMethod<void (*)(void*, size_t*)>("17GetHeapStatisticsEPNS_14HeapStatisticsE");
  Interrupt interrupt = isolateMethod<Interrupt>("16RequestInterruptEPFvPS0_PvES2_");
  void* (*profilerOf)(void*) = isolateMethod<void* (*)(void*)>("15GetHeapProfilerEv");
  StartSampling startSampling = profilerMethod<StartSampling>("25StartSamplingHeapProfilerEmiNS0_13SamplingFlagsE");
  void (*stopSampling)(void*) = profilerMethod<void (*)(void*)>("24StopSamplingHeapProfilerEv");
  void* (*takeProfile)(void*) = profilerMethod<void* (*)(void*)>("20GetAllocationProfileEv");

  [[nodiscard]] bool canSample() const {
    return profilerOf != nullptr && startSampling != nullptr && stopSampling != nullptr && takeProfile != nullptr;
  }
};

struct HeapWatch {
  napi_env env = nullptr;
  void* isolate = nullptr;  // null while it is off
  pid_t tid = 0;
  uint64_t lookedAtNs = 0;
  bool isSampling = false;
  bool areObjectsDue = false;
  uint64_t profiledBytes = 0;
};

thread_local HeapWatch heapWatch;

memory::HeapFigures publishFigures(bool followsFullCollection) {
  // v8::HeapStatistics, with room for what later versions add at its end.
  std::array<size_t, 64> words{};
  os::immortal<V8Heap>().measure(heapWatch.isolate, words.data());
  const memory::HeapFigures figures{
      .total = words[0], .resident = words[2], .used = words[4], .limit = words[5], .external = words[7]};
  os::immortal<memory::ScriptHeaps>().publish(heapWatch.tid, figures, followsFullCollection);
  heapWatch.lookedAtNs = os::monotonicNs();
  return figures;
}

// Names a function as V8 names its compiled code, so that the sampler's table has one entry for both.
std::string codeNameOf(const ProfileNode& node) {
  const auto textOf = [](napi_value text) { return Napi::String(heapWatch.env, text).Utf8Value(); };
  if (node.scriptId <= 0) return "Builtin:" + textOf(node.name);
  return "JS:" + textOf(node.name) + " " + textOf(node.script) + ":" + std::to_string(node.line) + ":" +
         std::to_string(node.column);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than kObjectStackDepth
void gatherObjects(const ProfileNode& node, std::vector<std::string>& callers, std::vector<memory::HeldObjects>& into) {
  uint64_t bytes = 0;
  for (const auto& [size, count] : node.allocations.all()) bytes += size * count;
  if (bytes > 0) into.push_back({.functions = {callers.rbegin(), callers.rend()}, .bytes = bytes});
  for (const ProfileNode* child : node.children.all()) {
    callers.push_back(codeNameOf(*child));
    gatherObjects(*child, callers, into);
    callers.pop_back();
  }
}

// This allocates on V8's heap, so a collection's callback must not call it.
void sampleObjects() {
  const V8Heap& v8 = os::immortal<V8Heap>();
  void* const profiler = v8.profilerOf(heapWatch.isolate);
  if (!heapWatch.isSampling) {
    // It fails if the program samples its heap itself.
    heapWatch.isSampling = v8.startSampling(profiler, kObjectSampleGap, kObjectStackDepth, 0);
    return;
  }
  const Napi::HandleScope scope(heapWatch.env);
  void* const profile = v8.takeProfile(profiler);
  if (profile == nullptr) return;
  const ProfileMethods& methods = **static_cast<const ProfileMethods**>(profile);
  const std::unique_ptr<void, void (*)(void*)> owner(profile, methods.destroyAndFree);
  std::vector<std::string> callers;
  std::vector<memory::HeldObjects> objects;
  gatherObjects(*methods.rootOf(profile), callers, objects);
  os::immortal<memory::ScriptHeaps>().publishObjects(heapWatch.tid, std::move(objects));
}

void onInterrupt(void* /*isolate*/, void* /*data*/) noexcept {
  if (heapWatch.isolate == nullptr) return;
  try {
    publishFigures(false);
    if (std::exchange(heapWatch.areObjectsDue, false)) sampleObjects();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory, or the worker is being terminated
  }
}

// Node counts the ArrayBuffers itself, and tells only JavaScript.
void publishHeap(const Napi::CallbackInfo& info) {
  if (heapWatch.isolate == nullptr) return;
  publishFigures(false);
  const auto bytes = static_cast<uint64_t>(info[0].As<Napi::Number>().Int64Value());
  os::immortal<memory::ScriptHeaps>().publishArrayBuffers(heapWatch.tid, bytes);
}

void freezeMemory(const Napi::CallbackInfo& /*info*/) {
  if (os::currentTid() != getpid()) return;
  for (const auto& capture : session::CaptureSlots::instance().running()) {
    if (capture) capture->freezeMemory();
  }
}

void hookNewLibraries(const Napi::CallbackInfo& /*info*/) {
  if (memory::Allocations::running() != nullptr) memory::hookMalloc();
}

}  // namespace

void startWatchingHeap(napi_env env, void* isolate) {
  const V8Heap& v8 = os::immortal<V8Heap>();
  if (v8.measure == nullptr || v8.interrupt == nullptr) return;
  heapWatch = {.env = env, .isolate = isolate, .tid = os::currentTid()};
  os::immortal<memory::ScriptHeaps>().join(heapWatch.tid,
                                           [&v8, isolate] { v8.interrupt(isolate, onInterrupt, nullptr); });
}

void stopWatchingHeap() {
  if (heapWatch.isolate == nullptr) return;
  const V8Heap& v8 = os::immortal<V8Heap>();
  if (heapWatch.isSampling) v8.stopSampling(v8.profilerOf(heapWatch.isolate));
  os::immortal<memory::ScriptHeaps>().leave(heapWatch.tid);
  heapWatch = {};
}

void lookAtHeap(HeapMoment moment) {
  HeapWatch& watch = heapWatch;
  const bool isAfterFull = moment == HeapMoment::kAfterFullCollection;
  if (watch.isolate == nullptr || (!isAfterFull && os::monotonicNs() - watch.lookedAtNs < kLeastHeapGapNs)) return;
  const uint64_t used = publishFigures(isAfterFull).used;
  const V8Heap& v8 = os::immortal<V8Heap>();
  // Any collection empties the young generation, but only after a full one are the sampled objects those that are kept.
  const bool isTelling = isAfterFull || (moment == HeapMoment::kAfterMinorCollection && watch.profiledBytes == 0);
  if (!isTelling || os::immortal<memory::ScriptHeaps>().objectSamplers() == 0 || !v8.canSample()) return;
  // Listing the objects takes a while, so it waits until the heap's size has changed by a quarter.
  const auto [less, more] = std::minmax(used, watch.profiledBytes);
  if (more < kLeastSampledHeap || 4 * (more - less) < less) return;
  watch.profiledBytes = used;
  watch.areObjectsDue = true;
  v8.interrupt(watch.isolate, onInterrupt, nullptr);
}

void exportHeapWatch(Napi::Env env, Napi::Object exports) {
  exports.Set("publishHeap", Napi::Function::New<publishHeap>(env));
  exports.Set("freezeMemory", Napi::Function::New<freezeMemory>(env));
  exports.Set("hookNewLibraries", Napi::Function::New<hookNewLibraries>(env));
}

}  // namespace framescope::bind
