#include "producer/counter_plan.h"

namespace framescope::producer {

const counters::Pass& CounterPlan::passOf(const Scope& scope) {
  const counters::EventList& all = choice_.events ? *choice_.events : scope.declaration.events;
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = passes_.try_emplace(all.signature(), counters::Pass{.list = all});
  if (isNew && choice_.pass) entry->second = counters::selectPass(all, *choice_.pass);
  return entry->second;
}

std::shared_ptr<counters::CounterSet> CounterPlan::processCounters(const counters::EventList& events) {
  const std::scoped_lock lock(mutex_);
  auto& set = processCounters_[events.signature()];
  if (!set)
    set = std::make_shared<counters::CounterSet>(events, counters::Threads::kProcess, counters::Shortcuts::kTried);
  return set;
}

}  // namespace framescope::producer
