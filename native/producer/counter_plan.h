#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "counters/counter_set.h"
#include "counters/passes.h"
#include "producer/scope.h"

namespace framescope::producer {

struct CounterChoice {
  std::optional<counters::EventList> events;  // in place of each scope's own
  std::optional<counters::PassChoice> pass;
};

// Which events each frame scope counts in one capture, and the counters that its threads share.
class CounterPlan {
 public:
  explicit CounterPlan(CounterChoice choice) : choice_(std::move(choice)) {}

  const counters::Pass& passOf(const Scope& scope);
  // All threads and scopes that count the same events process-wide share one set.
  std::shared_ptr<counters::CounterSet> processCounters(const counters::EventList& events);

 private:
  CounterChoice choice_;
  std::mutex mutex_;
  std::map<std::string, counters::Pass> passes_;
  std::map<std::string, std::shared_ptr<counters::CounterSet>> processCounters_;
};

}  // namespace framescope::producer
