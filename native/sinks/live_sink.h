#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "sinks/sink.h"

namespace framescope::sinks {

// All doubles, as JavaScript takes them.
struct Sample {
  double timestampNs;
  double value;
  double parent;       // the enclosing scope, or 0
  double executionId;  // a thread's id, or a device's scope negated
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

  uint64_t samples = 0;
  uint64_t finite = 0;
  uint64_t unsampled = 0;  // calls that were thinned out or dropped
  uint64_t estimates = 0;
  double total = 0;
  // What `total` lacks for calls that were thinned out or dropped, less what it has twice for nested ones.
  // NaN if that is unknown.
  double correction = 0;
  double minimum = std::numeric_limits<double>::infinity();
  double maximum = -std::numeric_limits<double>::infinity();
  uint64_t timeNs = 0;  // of a share: all the time spent in its state
  uint64_t lastEndNs = 0;
};

struct History {
  std::vector<Sample> samples;  // a ring once it is full
  size_t nextSlot = 0;

  // Oldest first. There may be fewer.
  [[nodiscard]] std::vector<Sample> last(uint64_t wanted) const;
};

struct KeptMetric : LiveMetric {
  History history;
};

// What readers see of a running capture.
class LiveSink : public Sink {
 public:
  explicit LiveSink(size_t history) : history_(history) {}

  std::unique_ptr<Feed> open(const producer::Series& series) override;

  [[nodiscard]] const std::deque<KeptMetric>& metrics() const { return metrics_; }

 private:
  class SeriesFeed;

  KeptMetric& find(const producer::Series& series, LiveMetric::Part part, const std::string& partName);
  void addSample(KeptMetric& metric, const Sample& sample) const;

  size_t history_;
  std::deque<KeptMetric> metrics_;
  std::map<std::tuple<const producer::Scope*, const producer::Scope*, LiveMetric::Part, std::string>, KeptMetric*>
      byName_;
  // For each device, the capture's time less its own at the latest sync points.
  std::map<const producer::Scope*, std::deque<double>> offsets_;
};

}  // namespace framescope::sinks
