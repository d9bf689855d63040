#include <cstring>

#include "bind/bindings.h"
#include "session/capture_slots.h"

namespace framescope::bind {

namespace {

// Each of these copies what it needs, so that no JavaScript runs while the capture is locked.
Napi::Value readLive(const Napi::CallbackInfo& info) {
  const auto running = session::CaptureSlots::instance().running()[producer::kProgramSlot];
  if (!running) return info.Env().Undefined();
  std::vector<sinks::Figures> all;
  const uint64_t nowNs = running->readLive([&](sinks::KeptMetric& metric) { all.push_back(metric.figures()); });
  auto figures = Napi::Float64Array::New(info.Env(), all.size() * sizeof(sinks::Figures) / sizeof(double));
  if (!all.empty()) std::memcpy(figures.Data(), all.data(), figures.ByteLength());
  auto result = Napi::Object::New(info.Env());
  result.Set("capture", running->number());
  result.Set("nowNs", static_cast<double>(nowNs));
  result.Set("figures", figures);
  return result;
}

// The first two arguments are a capture's number and a metric's index. Nothing is shown once that capture is over.
void revisit(const Napi::CallbackInfo& info, const session::Capture::MetricVisitor& visit) {
  const auto running = session::CaptureSlots::instance().running()[producer::kProgramSlot];
  if (running && running->number() == info[0].As<Napi::Number>().Uint32Value())
    running->revisitLive(info[1].As<Napi::Number>().Uint32Value(), visit);
}

Napi::Value describeMetric(const Napi::CallbackInfo& info) {
  constexpr std::array kPartNames{"whole", "event", "field", "share", "cause"};
  sinks::LiveMetric metric;
  revisit(info, [&](const sinks::LiveMetric& kept) { metric = kept; });
  if (metric.scope == nullptr) return info.Env().Undefined();
  auto result = Napi::Object::New(info.Env());
  result.Set("uid", metric.uid);
  result.Set("wholeUid", metric.wholeUid);
  result.Set("declaration", metric.scope->declaration.json);
  result.Set("device", metric.device != nullptr ? metric.device->declaration.json : "");
  result.Set("part", kPartNames.at(static_cast<size_t>(metric.part)));
  result.Set("partName", metric.partName);
  result.Set("sight", metric.sight);
  result.Set("events", metric.events);
  return result;
}

// Takes the arguments of revisit(), then the first sample's number and the one after the last. An optional array after
// those gets the samples' labels.
Napi::Value copySamples(const Napi::CallbackInfo& info) {
  const auto from = static_cast<uint64_t>(info[2].As<Napi::Number>().Int64Value());
  const auto end = static_cast<uint64_t>(info[3].As<Napi::Number>().Int64Value());
  std::vector<sinks::Sample> samples;
  std::vector<std::string> labels;
  revisit(info, [&](const sinks::KeptMetric& metric) {
    samples = metric.samplesBetween(from, end);
    if (info[4].IsArray()) labels = metric.labelsBetween(from, end);
  });
  for (uint32_t index = 0; index < labels.size(); ++index) info[4].As<Napi::Array>().Set(index, labels[index]);
  auto bytes = Napi::ArrayBuffer::New(info.Env(), samples.size() * sizeof(sinks::Sample));
  if (!samples.empty()) std::memcpy(bytes.Data(), samples.data(), bytes.ByteLength());
  return bytes;
}

Napi::Value isCapturing(const Napi::CallbackInfo& info) {
  return Napi::Boolean::New(info.Env(), session::CaptureSlots::instance().running() != session::Captures());
}

}  // namespace

void exportLive(Napi::Env env, Napi::Object exports) {
  exports.Set("readLive", Napi::Function::New<readLive>(env));
  exports.Set("describeMetric", Napi::Function::New<describeMetric>(env));
  exports.Set("copySamples", Napi::Function::New<copySamples>(env));
  exports.Set("isCapturing", Napi::Function::New<isCapturing>(env));
}

}  // namespace framescope::bind
