#include <algorithm>
#include <utility>

#include "bind/bindings.h"
#include "os/immortal.h"

namespace framescope::bind {

namespace {

producer::Role toRole(const std::string& kind) {
  if (kind == "stage") return producer::Role::kStage;
  if (kind == "gauge") return producer::Role::kGauge;
  if (kind == "device") return producer::Role::kDevice;
  if (kind == "stalls") return producer::Role::kStalls;
  if (kind == "journey") return producer::Role::kJourney;
  return kind == "pauses" ? producer::Role::kPauses : producer::Role::kCalls;
}

producer::Declaration toDeclaration(const Napi::Object& from) {
  producer::Declaration declaration;
  declaration.role = toRole(textOf(from, "kind"));
  declaration.domain = textOf(from, "domain");
  declaration.name = textOf(from, "name");
  declaration.json = textOf(from, "json");
  declaration.style = {.color = numberOf(from, "color"),
                       .category = numberOf(from, "category"),
                       .categoryName = textOf(from, "category")};
  declaration.fieldCount = std::min<size_t>(numberOf(from, "fieldCount"), producer::kMaxFields);
  declaration.hasLabels = flagOf(from, "hasLabels");
  if (from.Get("addon").IsString()) declaration.library = os::libraryAt(textOf(from, "addon"));
  declaration.isFrames = from.Get("events").IsObject();
  if (declaration.isFrames) declaration.events = toEventList(from.Get("events").As<Napi::Object>());
  if (from.Get("budgetNs").IsNumber()) declaration.budgetNs = from.Get("budgetNs").As<Napi::Number>().Int64Value();
  if (from.Get("threads").IsString()) declaration.threads = toThreads(from.Get("threads"));
  return declaration;
}

Napi::Value declare(const Napi::CallbackInfo& info) {
  const producer::Scope* scope =
      os::immortal<producer::ScopeRegistry>().declare(toDeclaration(info[0].As<Napi::Object>()));
  if (scope == nullptr) return info.Env().Undefined();
  withDispatcher([&](producer::Dispatcher& dispatcher) { dispatcher.declare(*scope); });
  auto result = Napi::Object::New(info.Env());
  result.Set("id", scope->id);
  result.Set("json", scope->declaration.json);
  return result;
}

Napi::Value deviceOrigin(const Napi::CallbackInfo& info) {
  const auto device = static_cast<uint16_t>(info[0].As<Napi::Number>().Uint32Value());
  return Napi::Number::New(info.Env(),
                           os::immortal<producer::ScopeRegistry>().agreeOnOrigin(device, info[1].As<Napi::Number>()));
}

Napi::Value isNvtxToolAttached(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), nvtx::isToolAttached());
}

}  // namespace

void exportScopes(Napi::Env env, Napi::Object exports) {
  exports.Set("declare", Napi::Function::New<declare>(env));
  exports.Set("deviceOrigin", Napi::Function::New<deviceOrigin>(env));
  exports.Set("hasNvtx", nvtx::isCompiledIn());
  exports.Set("isNvtxToolAttached", Napi::Function::New<isNvtxToolAttached>(env));
}

}  // namespace framescope::bind
