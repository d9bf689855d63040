#pragma once

#include <memory>
#include <optional>

#include "producer/loop_turns.h"

namespace framescope::producer {

// Splits one scope's spans into causes. Nothing tells when the thing that a span awaits became ready, so this infers.
//
//   start          a long stretch            the last poll      its callback      end
//     |--- own ---|......|########|..................|###########|---- own ----|
//
// Its synchronous start is its own code, and so is the callback in which it ends. Between them it waits. It may have
// been ready during the marked stretches, when its thread was busy with something else. Those count against the loop,
// but never so far that less is left for the awaited work than that usually takes. And if the awaited work was slow by
// itself, it probably went on through the stretches in the middle, and only the last counts.
class SpanSplitter {
 public:
  using Moment = ThreadAccount::Moment;
  using Stretch = LoopTurns::Stretch;

  // A stretch this long counts wherever it lies in a span, since the span may have needed the loop between two steps.
  static constexpr uint64_t kLongStretchNs = 20'000'000;

  struct Open {
    Moment start;
    Moment suspended;  // when its synchronous start ended, or else 0
    Causes midway;     // of the long stretches since then
    uint32_t requests = 0;
    std::optional<uint64_t> sockets;  // their stamp, if it was taken
    bool hasJob = false;
    bool isPoolFull = false;
    bool isProbeAhead = false;
    std::shared_ptr<PoolProbe> probe;

    void noteLong(const Stretch& stretch);
  };

  // Without a loop, `turns` is null too.
  SpanSplitter(EventLoop* loop, const LoopTurns* turns) : loop_(loop), turns_(turns) {}

  void start(Open& span, const Moment& now);
  void suspend(Open& span, const Moment& now);
  Causes end(Open& span, const Moment& now);
  void dropProbe(Open& span);

 private:
  struct Ending {
    Causes own;
    Causes held;  // by other work, since the span may have been ready
    counters::ThreadWaits::Totals waitsBefore;
  };

  std::optional<uint64_t> stampIfAffordable(uint64_t nowNs);
  [[nodiscard]] uint64_t queuedForPoolNs(const Open& span, uint64_t waitNs) const;
  Ending splitEnding(Open& span, const Moment& now) const;
  Causes splitWait(const Open& span, const Ending& ending, const Moment& now);

  EventLoop* loop_;
  const LoopTurns* turns_;
  bool usesPool_ = false;         // as its latest span did
  bool areRequestsJobs_ = false;  // as was found when the sockets were last looked at
  uint64_t lastWalkNs_ = 0;
  uint64_t nextWalkNs_ = 0;
  uint64_t started_ = 0;
  uint64_t lastEndNs_ = 0;
  Usual usualAwaited_;
};

}  // namespace framescope::producer
