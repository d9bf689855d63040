#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "bind/bindings.h"
#include "bind/node_loop.h"
#include "os/immortal.h"
#include "session/capture_slots.h"

namespace framescope::bind {

namespace {

using session::CaptureSlots;

producer::Slot toSlot(const Napi::Value& name) {
  return name.As<Napi::String>().Utf8Value() == "command" ? producer::kCommandSlot : producer::kProgramSlot;
}

Napi::Array toArray(Napi::Env env, const std::vector<std::string>& texts) {
  auto array = Napi::Array::New(env);
  for (const std::string& text : texts) array.Set(array.Length(), text);
  return array;
}

sinks::Keeping toKeeping(const Napi::Object& keep) {
  const auto amountOf = [&](const char* key) {
    return static_cast<uint64_t>(keep.Get(key).As<Napi::Number>().Int64Value());
  };
  sinks::Keeping keeping{.ns = amountOf("ns"), .bytes = amountOf("bytes"), .earlierStarts = {}};
  const auto starts = keep.Get("earlierStarts").As<Napi::Array>();
  for (uint32_t index = 0; index < starts.Length(); ++index) {
    const auto start = starts.Get(index).As<Napi::Object>();
    const auto parts = start.Get("parts").As<Napi::Array>();
    sinks::EarlierStart& added = keeping.earlierStarts.emplace_back();
    added.mayStillRun = flagOf(start, "mayStillRun");
    for (uint32_t part = 0; part < parts.Length(); ++part) added.parts.push_back(parts.Get(part).As<Napi::String>());
  }
  return keeping;
}

void refreshThisThread() {
  withDispatcher([](producer::Dispatcher& dispatcher) { dispatcher.refresh(); });
}

Napi::Value startCapture(const Napi::CallbackInfo& info) {
  const auto from = info[1].As<Napi::Object>();
  session::CaptureOptions options;
  options.path = textOf(from, "path");
  options.process = textOf(from, "process");
  options.boxParent = textOf(from, "boxParent");
  if (from.Get("keep").IsObject()) options.keeping = toKeeping(from.Get("keep").As<Napi::Object>());
  if (from.Get("events").IsObject()) options.counting.events = toEventList(from.Get("events").As<Napi::Object>());
  if (from.Get("pass").IsNumber())
    options.counting.pass = {.pass = numberOf(from, "pass"), .groupSize = numberOf(from, "groupSize")};
  if (from.Get("history").IsNumber()) options.history = numberOf(from, "history");
  if (from.Get("maxOverhead").IsNumber())
    options.maxOverhead = from.Get("maxOverhead").As<Napi::Number>().DoubleValue();
  if (from.Get("stacks").IsObject()) {
    const auto stacks = from.Get("stacks").As<Napi::Object>();
    options.stacks = {.frequency = numberOf(stacks, "frequency"),
                      .keepsAll = flagOf(stacks, "keepsAll"),
                      .samplesAllocations = flagOf(stacks, "allocations")};
  }
  options.wantsCsv = flagOf(from, "csv");
  const auto gauges = from.Get("memoryGauges").As<Napi::Array>();
  for (uint32_t index = 0; index < gauges.Length(); ++index) {
    const producer::Scope* gauge =
        os::immortal<producer::ScopeRegistry>().find(gauges.Get(index).As<Napi::Number>().Uint32Value());
    if (gauge != nullptr) options.memoryGauges.push_back(gauge);
  }

  auto result = Napi::Object::New(info.Env());
  try {
    result.Set("status", CaptureSlots::instance().start(toSlot(info[0]), options) ? "started" : "running");
  } catch (const std::system_error& error) {
    result.Set("status", error.code().value() == EEXIST ? "exists" : "failed");
    result.Set("cause", os::describeErrno(error.code().value()));
  }
  refreshThisThread();
  nudgeWatchedLoops();
  return result;
}

Napi::Value stopCapture(const Napi::CallbackInfo& info) {
  const auto stopped = CaptureSlots::instance().stop(toSlot(info[0]));
  refreshThisThread();
  nudgeWatchedLoops();
  if (!stopped) return info.Env().Undefined();
  auto result = Napi::Object::New(info.Env());
  result.Set("paths", toArray(info.Env(), stopped->paths));
  result.Set("dropped", static_cast<double>(stopped->dropped));
  result.Set("csv", stopped->wantsCsv);
  result.Set("failure", stopped->failure);
  return result;
}

Napi::Value lookAtRolling(const Napi::CallbackInfo& info) {
  const auto capture = CaptureSlots::instance().running()[toSlot(info[0])];
  if (!capture || capture->rollingPath().empty()) return info.Env().Undefined();
  auto result = Napi::Object::New(info.Env());
  result.Set("path", capture->rollingPath());
  result.Set("nowNs", static_cast<double>(capture->ageNs()));
  result.Set("savedNs", static_cast<double>(capture->savedNs()));
  if (info[1].ToBoolean()) os::ServiceThread::wake();
  return result;
}

Napi::Value findLeftoverBoxes(const Napi::CallbackInfo& info) {
  return toArray(info.Env(), session::BoxFile::findLeftovers(info[0].As<Napi::String>()));
}

// A worker's process.env is a copy, and may have been replaced.
Napi::Value processVariable(const Napi::CallbackInfo& info) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): Node-API offers no safer way
  const char* value = std::getenv(info[0].As<Napi::String>().Utf8Value().c_str());
  return value == nullptr ? info.Env().Undefined() : Napi::String::New(info.Env(), value);
}

Napi::Value captureNumber(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), CaptureSlots::instance().starts(toSlot(info[0])));
}

}  // namespace

void exportCapture(Napi::Env env, Napi::Object exports) {
  exports.Set("startCapture", Napi::Function::New<startCapture>(env));
  exports.Set("stopCapture", Napi::Function::New<stopCapture>(env));
  exports.Set("lookAtRolling", Napi::Function::New<lookAtRolling>(env));
  exports.Set("findLeftoverBoxes", Napi::Function::New<findLeftoverBoxes>(env));
  exports.Set("captureNumber", Napi::Function::New<captureNumber>(env));
  exports.Set("processVariable", Napi::Function::New<processVariable>(env));
}

}  // namespace framescope::bind
