#pragma once

#include <memory>
#include <vector>

#include "counters/counter_set.h"
#include "producer/thread_account.h"

namespace framescope::producer {

// Splits one scope's synchronous calls into causes. It takes the thread's clock from the scope's own readings
// where they have it, so a call that keeps its CPU costs no more than a few copied words.
class CallSplitter {
 public:
  // `counters` are the scope's. They and the account must outlive this.
  CallSplitter(ThreadAccount& account, counters::CounterSet& counters);

  // How many words of an open call's state the splitter needs.
  [[nodiscard]] size_t stateWords() const { return ThreadAccount::kWords + (own_ ? own_->readingSize() : 0); }

  // `state` is those words. Call it after the scope's first reading.
  void begin(uint64_t* state) {
    if (own_) own_->readBefore(state + ThreadAccount::kWords);
    new (state) ThreadAccount::Totals(account_.totals());
  }

  // Call it after the scope's last reading. Null if the call did nothing but run. Valid until the next call.
  const Causes* end(const uint64_t* state, const uint64_t* firstReading, const uint64_t* lastReading) {
    if (own_) {
      firstReading = state + ThreadAccount::kWords;
      own_->readAfter(firstReading, ownReading_.data());
      lastReading = ownReading_.data();
    }
    const auto& before = *reinterpret_cast<const ThreadAccount::Totals*>(state);
    const auto& first = clock_->clockIn(firstReading);
    const auto& last = clock_->clockIn(lastReading);
    const uint64_t passedNs = last.atNs - first.resumedNs;
    const uint64_t cpuNs = counters::ThreadClock::between(first, last);
    return cpuNs == passedNs && before.gcNs == account_.gcNs() ? nullptr : &split(passedNs, cpuNs, before);
  }

 private:
  const Causes& split(uint64_t passedNs, uint64_t cpuNs, const ThreadAccount::Totals& before);

  ThreadAccount& account_;
  counters::CounterSet* clock_;
  std::unique_ptr<counters::CounterSet> own_;
  std::vector<uint64_t> ownReading_;
  Usual usualSleep_;
  Causes causes_;
};

}  // namespace framescope::producer
