// Tells the sampler where V8 keeps each function's code, and takes the source maps that only this thread holds.
#include <algorithm>
#include <atomic>
#include <string_view>
#include <utility>

#include "bind/bindings.h"
#include "os/clock.h"
#include "os/immortal.h"
#include "session/capture_slots.h"
#include "stacks/code_map.h"
#include "stacks/code_names.h"
#include "stacks/modules.h"

namespace framescope::bind {

namespace {

// v8::JitCodeEvent, which is the same from Node 20 to 26. Unlike --perf-basic-prof, these events need no
// flag, can begin on a thread that already runs, and leave no files.
struct JitCodeEvent {
  static constexpr int kAdded = 0;
  static constexpr int kMoved = 1;
  static constexpr int kBytecode = 0;

  int type;
  int codeType;
  uint64_t start;
  size_t size;
  void* script;
  void* userData;
  void* wasmSource;
  const char* nameOrNewStart;
  size_t nameLength;
  uint64_t restOfUnion;
  void* isolate;
};

// A later V8 may change that layout, so events count only once one had this thread's isolate in its last field.
std::atomic<bool> isLayoutProved = false;
thread_local void* ownIsolate = nullptr;

// V8 marks which compiler made the code: `JS:*decode`, or `JS:o+decode` for a loop that was replaced while it ran.
std::string withoutTier(std::string_view name) {
  const size_t from = name.find(':') + 1;
  const bool isReplacedLoop = name.substr(from).starts_with("o+") || name.substr(from).starts_with("o*");
  const size_t to = std::min(name.find_first_not_of("~^+*'", from + (isReplacedLoop ? 1 : 0)), name.size());
  std::string plain(name);
  plain.erase(from, to - from);
  return plain;
}

// The collector's threads call it too.
void onCode(const JitCodeEvent* told) noexcept {
  if (!isLayoutProved && (ownIsolate == nullptr || told->isolate != ownIsolate)) return;
  isLayoutProved = true;
  if (told->type != JitCodeEvent::kAdded && told->type != JitCodeEvent::kMoved) return;
  try {
    stacks::CodeEvent event{.timeNs = os::monotonicNs(), .start = told->start, .code = {}};
    if (told->type == JitCodeEvent::kMoved) {
      event.movedTo = reinterpret_cast<uintptr_t>(told->nameOrNewStart);
    } else {
      event.code = {.size = told->size,
                    .isBytecode = told->codeType == JitCodeEvent::kBytecode,
                    .name = withoutTier({told->nameOrNewStart, told->nameLength})};
    }
    os::immortal<stacks::CodeNews>().post(std::move(event));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory, which costs a name
  }
}

// V8 gives no event for some of its routines. It also runs copies of their block, and Node 20's events are silent on
// those.
void postRoutines() {
  const auto rangeOf = isolateMethod<void (*)(void*, uint64_t*, size_t*)>("20GetEmbeddedCodeRangeEPPKvPm");
  if (rangeOf == nullptr) return;
  stacks::CodeEvent event{.code = {.name = "Builtin:Unlisted"}};
  rangeOf(ownIsolate, &event.copyOf, &event.code.size);
  for (const uint64_t start : stacks::copiesOf(event.copyOf)) {
    event.start = start;
    os::immortal<stacks::CodeNews>().post(event);
  }
}

thread_local uint64_t toldAudience = 0;

void followCode(const Napi::CallbackInfo& info) {
  using SetHandler = void (*)(void* isolate, int listsExisting, void (*handler)(const JitCodeEvent*));
  const uint64_t audience = os::immortal<stacks::CodeNews>().audience();
  if (std::exchange(toldAudience, audience) == audience || !isNode(info.Env())) return;
  const auto currentIsolate = isolateMethod<void* (*)()>("10GetCurrentEv");
  const auto setHandler =
      isolateMethod<SetHandler>("22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE");
  if (currentIsolate == nullptr || setHandler == nullptr) return;
  ownIsolate = currentIsolate();
  setHandler(ownIsolate, audience != 0 ? 1 : 0, audience != 0 ? onCode : nullptr);
  postRoutines();
}

Napi::Value takeSampledFunctions(const Napi::CallbackInfo& info) {
  auto names = Napi::Array::New(info.Env());
  for (const auto& capture : session::CaptureSlots::instance().running()) {
    if (!capture || capture->sampledScripts() == nullptr) continue;
    for (const std::string& name : capture->sampledScripts()->unseenFunctions()) names.Set(names.Length(), name);
  }
  return names;
}

template <std::string (*withoutSource)(std::string_view)>
Napi::Value cleaned(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), withoutSource(info[0].As<Napi::String>().Utf8Value()));
}

Napi::Value lacksSourceMap(const Napi::CallbackInfo& info) {
  const auto lacksIt = [&](const auto& capture) {
    return capture && capture->sampledScripts() != nullptr &&
           !capture->sampledScripts()->hasSourceMap(info[0].As<Napi::String>());
  };
  return Napi::Boolean::New(info.Env(), std::ranges::any_of(session::CaptureSlots::instance().running(), lacksIt));
}

void addSourceMap(const Napi::CallbackInfo& info) {
  for (const auto& capture : session::CaptureSlots::instance().running()) {
    if (capture && capture->sampledScripts() != nullptr)
      capture->sampledScripts()->addSourceMap(info[0].As<Napi::String>(), info[1].As<Napi::String>());
  }
}

}  // namespace

void exportScripts(Napi::Env env, Napi::Object exports) {
  exports.Set("followCode", Napi::Function::New<followCode>(env));
  exports.Set("takeSampledFunctions", Napi::Function::New<takeSampledFunctions>(env));
  exports.Set("nameWithoutSource", Napi::Function::New<cleaned<stacks::nameWithoutSource>>(env));
  exports.Set("scriptWithoutSource", Napi::Function::New<cleaned<stacks::scriptWithoutSource>>(env));
  exports.Set("lacksSourceMap", Napi::Function::New<lacksSourceMap>(env));
  exports.Set("addSourceMap", Napi::Function::New<addSourceMap>(env));
}

}  // namespace framescope::bind
