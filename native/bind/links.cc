// The calls that carry text: labels, the names of what a span waited for, and the keys of tasks.
#include <array>
#include <functional>
#include <optional>
#include <string>

#include "bind/bindings.h"
#include "os/clock.h"

namespace framescope::bind {

namespace {

using producer::Dispatcher;

uint64_t wholeAt(const Napi::CallbackInfo& info, size_t index) {
  return static_cast<uint64_t>(info[index].As<Napi::Number>().Int64Value());
}

std::string textAt(const Napi::CallbackInfo& info, size_t index) { return info[index].As<Napi::String>(); }

// JavaScript has another clock, so it says how many milliseconds ago something was.
std::optional<uint64_t> timeAt(const Napi::CallbackInfo& info, size_t index) {
  if (!info[index].IsNumber()) return std::nullopt;
  const double agoNs = std::max(0.0, 1e6 * info[index].As<Napi::Number>().DoubleValue());
  return counters::growth(static_cast<uint64_t>(agoNs), os::monotonicNs());
}

void label(const Napi::CallbackInfo& info) {
  const auto scope = static_cast<uint16_t>(wholeAt(info, 0));
  const uint64_t span = wholeAt(info, 1);
  const uint64_t index = wholeAt(info, 2);
  std::array<char, producer::kMaxLabels*(producer::kMaxLabelBytes + 1)> bytes;  // NOLINT(*-member-init): filled next
  size_t length = 0;
  if (napi_get_value_string_utf8(info.Env(), info[3], bytes.data(), bytes.size(), &length) != napi_ok) return;
  const auto set = [&, texts = std::string_view(bytes.data(), length)](Dispatcher& to) {
    if (span != 0) to.labelSpan(span, index, texts);
    if (span == 0 && to.knows(scope)) to.label(scope, index, texts);
  };
  // A reference fits into std::function without an allocation.
  withDispatcher(std::cref(set));
}

void addWait(const Napi::CallbackInfo& info) {
  const uint64_t span = wholeAt(info, 0);
  const std::string text = textAt(info, 2);
  const producer::Linker::Wait wait{.kind = static_cast<producer::LinkKind>(wholeAt(info, 1)),
                                    .startNs = timeAt(info, 3),
                                    .readyNs = timeAt(info, 4).value_or(0),
                                    .text = std::string_view(text).substr(0, 2 * producer::kMaxLabelBytes)};
  withDispatcher([&](Dispatcher& to) { to.addWait(span, wait); });
}

void sendTask(const Napi::CallbackInfo& info) {
  const uint64_t span = wholeAt(info, 0);
  const std::string key = textAt(info, 1);
  const bool keepsOrder = info[2].ToBoolean();
  const uint64_t queuedNs = timeAt(info, 3).value_or(0);
  const uint64_t behind = wholeAt(info, 4);
  withDispatcher([&](Dispatcher& to) { to.sendTask(span, key, keepsOrder, queuedNs, behind); });
}

void collectTask(const Napi::CallbackInfo& info) {
  const uint64_t span = wholeAt(info, 0);
  const std::string key = textAt(info, 1);
  withDispatcher([&](Dispatcher& to) { to.collectTask(span, key); });
}

Napi::Value receiveTask(const Napi::CallbackInfo& info) {
  const std::string key = textAt(info, 0);
  const auto threadStartNs = timeAt(info, 1);
  uint64_t task = 0;
  withDispatcher([&](Dispatcher& to) { task = to.receiveTask(key, threadStartNs); });
  return Napi::Number::New(info.Env(), static_cast<double>(task));
}

void endTask(const Napi::CallbackInfo& info) {
  const uint64_t task = wholeAt(info, 0);
  const bool isAnswered = info[1].ToBoolean();
  withDispatcher([&](Dispatcher& to) { to.endTask(task, isAnswered); });
}

}  // namespace

void exportLinks(Napi::Env env, Napi::Object exports) {
  exports.Set("label", Napi::Function::New<label>(env));
  exports.Set("addWait", Napi::Function::New<addWait>(env));
  exports.Set("sendTask", Napi::Function::New<sendTask>(env));
  exports.Set("collectTask", Napi::Function::New<collectTask>(env));
  exports.Set("receiveTask", Napi::Function::New<receiveTask>(env));
  exports.Set("endTask", Napi::Function::New<endTask>(env));
}

}  // namespace framescope::bind
