#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "sinks/histogram.h"
#include "sinks/sink.h"

namespace framescope::sinks {

// lib/protocol/live.ts has the same layout.
struct Sample {
  double timestampNs = 0;
  double value = 0;
  uint64_t key = 0;
  int32_t executionId = 0;                                   // a thread's id, or a device's scope negated
  uint16_t parent = 0;                                       // the enclosing scope, or 0
  producer::Key::Type keyType = producer::Key::Type::kNone;  // none if it is of no call
};

// A metric's numbers as JavaScript takes them. lib/protocol/live.ts has the same order.
struct Figures {
  double version;  // of its description
  double samples;
  double finite;
  double unsampled;
  double estimates;
  double timeNs;
  double total;
  double correction;
  double minimum;
  double maximum;
  double p50;
  double p95;
  double p99;
};

// One metric's totals over the whole capture.
struct LiveMetric {
  enum class Part : uint8_t { kWhole, kEvent, kField, kShare, kCause };

  uint32_t uid = 0;
  uint32_t wholeUid = 0;  // of the metric that it is a part of
  const producer::Scope* scope = nullptr;
  const producer::Scope* device = nullptr;
  Part part = Part::kWhole;
  std::string partName;  // an event's name, or the index of a field, a cause or a stage's state
  std::string sight;     // JSON: what the scope's calls can tell apart
  std::string events;    // JSON: how the scope's events are counted
  uint32_t version = 0;  // it grows when those above change

  uint64_t samples = 0;
  uint64_t finite = 0;
  uint64_t unsampled = 0;  // calls that were thinned out or dropped
  uint64_t estimates = 0;
  double total = 0;
  // What `total` lacks for calls that were thinned out or dropped, minus what it has twice for nested ones. NaN if that
  // is unknown.
  double correction = 0;
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();
  uint64_t timeNs = 0;  // of a share: all the time spent in its state
  uint64_t lastEndNs = 0;
};

struct History {
  std::vector<Sample> samples;  // a ring once it is full
  size_t nextSlot = 0;
  std::vector<std::string> labels;  // beside the samples, if they are of a scope that has any
};

struct KeptMetric : LiveMetric {
  History history;
  Histogram histogram;
  // These are worked out only when there are new samples.
  std::array<double, 3> percentiles{};
  uint64_t rankedSamples = UINT64_MAX;

  Figures figures();
  // By their numbers in the whole capture, as far as it still has them.
  [[nodiscard]] std::vector<Sample> samplesBetween(uint64_t from, uint64_t end) const;
  [[nodiscard]] std::vector<std::string> labelsBetween(uint64_t from, uint64_t end) const;
};

// What readers see of a running capture.
class LiveSink : public Sink {
 public:
  explicit LiveSink(size_t history) : history_(history) {}

  std::unique_ptr<Feed> open(const producer::Series& series) override;

  std::deque<KeptMetric>& metrics() { return metrics_; }

 private:
  class SeriesFeed;

  KeptMetric& find(const producer::Series& series, LiveMetric::Part part, const std::string& partName);
  void addSample(KeptMetric& metric, const Sample& sample, std::string_view labels = {}) const;

  size_t history_;
  std::deque<KeptMetric> metrics_;
  std::map<std::tuple<const producer::Scope*, const producer::Scope*, LiveMetric::Part, std::string>, KeptMetric*>
      byName_;
  // For each device, the capture's time minus the device's at the latest sync points.
  std::map<const producer::Scope*, std::deque<double>> offsets_;
};

}  // namespace framescope::sinks
