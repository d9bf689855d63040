#include "producer/call_splitter.h"

#include <algorithm>

#include "counters/usage.h"

namespace framescope::producer {

CallSplitter::CallSplitter(ThreadAccount& account, counters::CounterSet& counters)
    : account_(account), clock_(&counters) {
  if (counters.keepUp(account.waits())) return;
  own_ = std::make_unique<counters::CounterSet>(counters::CounterSet::Clock());
  own_->keepUp(account.waits());
  ownReading_.resize(own_->readingSize());
  clock_ = own_.get();
}

[[gnu::noinline]] const Causes& CallSplitter::split(uint64_t passedNs, uint64_t cpuNs,
                                                    const ThreadAccount::Totals& before) {
  const ThreadAccount::Totals after = account_.totals();
  causes_ = ThreadAccount::split(passedNs, cpuNs, before, after);
  // When a quota holds a codec's threads, this thread's extra sleep for them counts as throttled too.
  const uint64_t othersHeldNs =
      counters::growth(causes_[kThrottled], after.waits.groupThrottledNs - before.waits.groupThrottledNs);
  if (othersHeldNs == 0) {
    usualSleep_.add(causes_[kSleep]);
  } else {
    causes_.take(kThrottled, std::min(othersHeldNs, counters::growth(usualSleep_.get(), causes_[kSleep])),
                 causes_[kSleep]);
  }
  return causes_;
}

}  // namespace framescope::producer
