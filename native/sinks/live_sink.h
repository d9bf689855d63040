#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "producer/series.h"

namespace framescope::capture {

// All doubles, as JavaScript takes them.
struct Sample {
  double timestampNs;
  double value;
  double parent;       // the enclosing scope, or 0
  double executionId;  // a thread's id, or a device's scope negated
};

// One metric's totals over the whole capture.
struct LiveMetric {
  enum class Part : uint8_t { kWhole, kEvent, kField, kShare };

  uint32_t uid = 0;
  uint32_t wholeUid = 0;  // of the metric that it is a part of
  const Scope* scope = nullptr;
  const Scope* device = nullptr;
  Part part = Part::kWhole;
  std::string partName;  // an event's name, or the index of a field or a stage's state
  std::string events;    // JSON: how the scope's events are counted

  uint64_t samples = 0;
  uint64_t finite = 0;
  uint64_t unsampled = 0;  // calls that were thinned out or dropped
  uint64_t estimates = 0;
  double total = 0;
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

// What readers see of a running capture. The capture's lock guards it.
class Live {
 public:
  // Where one series' records go.
  struct Feed {
    KeptMetric* whole = nullptr;
    std::vector<KeptMetric*> parts;
    double executionId = 0;
    std::array<uint64_t, kStageStates> stateNs{};  // since the last `settle`
  };

  explicit Live(size_t history) : history_(history) {}

  Feed open(const Series& series, pid_t tid);
  void add(Feed& feed, const Series& series, const Call& call);
  // Ends a batch of records. A stage's intervals become one sample of each share.
  void settle(Feed& feed, const Series& series, uint64_t nowNs);

  [[nodiscard]] const std::deque<KeptMetric>& metrics() const { return metrics_; }

 private:
  KeptMetric& find(const Series& series, LiveMetric::Part part, const std::string& partName);
  void addSample(KeptMetric& metric, const Sample& sample) const;
  void addCall(const Feed& feed, const Series& series, const Call& call) const;
  void addTimed(const Feed& feed, const Series& series, const Call& call);

  size_t history_;
  std::deque<KeptMetric> metrics_;
  std::map<std::tuple<const Scope*, const Scope*, LiveMetric::Part, std::string>, KeptMetric*> byName_;
  // For each device, the capture's time less its own at the latest sync points.
  std::map<const Scope*, std::deque<double>> offsets_;
};

}  // namespace framescope::capture
