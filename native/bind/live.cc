#include <cstring>

#include "bind/bindings.h"
#include "os/immortal.h"
#include "os/threads.h"
#include "session/capture_slots.h"
#include "sources/memory.h"

namespace framescope::bind {

namespace {

// A copy, so that no JavaScript runs while the capture is locked.
struct MetricNews {
  sinks::LiveMetric metric;
  std::vector<sinks::Sample> samples;
};

Napi::Object toObject(Napi::Env env, const MetricNews& news) {
  constexpr std::array kPartNames{"whole", "event", "field", "share", "cause"};
  const auto& [metric, samples] = news;
  auto values = Napi::Float64Array::New(env, samples.size() * sizeof(sinks::Sample) / sizeof(double));
  if (!samples.empty()) std::memcpy(values.Data(), samples.data(), values.ByteLength());
  auto result = Napi::Object::New(env);
  result.Set("uid", metric.uid);
  result.Set("wholeUid", metric.wholeUid);
  result.Set("declaration", metric.scope->declaration.json);
  result.Set("device", metric.device != nullptr ? metric.device->declaration.json : "");
  result.Set("part", kPartNames.at(static_cast<size_t>(metric.part)));
  result.Set("partName", metric.partName);
  result.Set("sight", metric.sight);
  result.Set("events", metric.events);
  result.Set("samples", static_cast<double>(metric.samples));
  result.Set("finite", static_cast<double>(metric.finite));
  result.Set("unsampled", static_cast<double>(metric.unsampled));
  result.Set("estimates", static_cast<double>(metric.estimates));
  result.Set("timeNs", static_cast<double>(metric.timeNs));
  result.Set("total", metric.total);
  result.Set("correction", metric.correction);
  result.Set("minimum", metric.minimum);
  result.Set("maximum", metric.maximum);
  result.Set("values", values);
  return result;
}

// Takes the capture that the reader last saw, and how many samples of each metric.
Napi::Value readLive(const Napi::CallbackInfo& info) {
  const auto running = session::CaptureSlots::instance().running()[producer::kProgramSlot];
  if (!running) return info.Env().Undefined();
  const auto seen = info[1].As<Napi::Float64Array>();
  const size_t known = info[0].As<Napi::Number>().Uint32Value() == running->number() ? seen.ElementLength() : 0;
  std::vector<MetricNews> allNews;
  const uint64_t nowNs = running->readLive([&](const sinks::KeptMetric& metric) {
    const size_t index = allNews.size();
    allNews.push_back(
        {.metric = static_cast<const sinks::LiveMetric&>(metric),
         .samples = metric.history.last(metric.samples - (index < known ? static_cast<uint64_t>(seen[index]) : 0))});
  });
  auto metrics = Napi::Array::New(info.Env());
  for (const MetricNews& news : allNews) metrics.Set(metrics.Length(), toObject(info.Env(), news));
  auto result = Napi::Object::New(info.Env());
  result.Set("capture", running->number());
  result.Set("nowNs", static_cast<double>(nowNs));
  result.Set("metrics", metrics);
  return result;
}

void publishHeap(const Napi::CallbackInfo& info) {
  sources::HeapBytes heap{};
  for (size_t index = 0; index < heap.size(); ++index) heap.at(index) = info[index].As<Napi::Number>();
  os::immortal<sources::Memory>().publish(os::currentTid(), heap);
}

Napi::Value isCapturing(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), session::CaptureSlots::instance().running() != session::Captures());
}

}  // namespace

void exportLive(Napi::Env env, Napi::Object exports) {
  exports.Set("readLive", Napi::Function::New<readLive>(env));
  exports.Set("publishHeap", Napi::Function::New<publishHeap>(env));
  exports.Set("isCapturing", Napi::Function::New<isCapturing>(env));
}

}  // namespace framescope::bind
