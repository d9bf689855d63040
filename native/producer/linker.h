#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "producer/flow.h"
#include "producer/loop_turns.h"
#include "producer/trail.h"

namespace framescope::producer {

// Writes down what belongs to each of one thread's open spans. It concludes nothing.
//
//   start()         a job is delivered          a timer fires           end()
//     |== own ==|......................|== own ==|............|== own ==|
//
// A span's code runs only after something has ended for it in the same callback of the event loop: a job, a timer, a
// request, a nested span. Where nothing that we know of has, it gets a plain wait. So every gap has a link.
class Linker {
 public:
  using Moment = ThreadAccount::Moment;
  // Receives the links that are about to be folded, once for each span whose samples they point to.
  using Spill = std::function<void(uint32_t slot, const Trail& trail)>;

  // What a span has waited for until now. Without `startNs`, the wait began when its own code last ran. Without
  // `readyNs`, it is taken to have been ready as early as it can have been.
  struct Wait {
    LinkKind kind = LinkKind::kWait;
    std::optional<uint64_t> startNs{};  // NOLINT(readability-redundant-member-init): g++ warns without it
    uint64_t begunNs = 0;
    uint64_t readyNs = 0;
    pid_t tid = 0;
    CallRef behind{};
    const os::Library* library = nullptr;
    std::string_view text{};  // NOLINT(readability-redundant-member-init)
    const Trail* inner = nullptr;
    bool precedesCallback = false;  // JavaScript has yet to count the callback that delivers it
  };

  // `turns` is null where the event loop cannot be seen.
  Linker(ThreadAccount& account, const LoopTurns* turns, const Flow& flow, Spill spill)
      : account_(account), turns_(turns), flow_(flow), spill_(std::move(spill)) {}

  [[nodiscard]] bool isRunning() const { return isRunning_; }
  // How long the own code of spans has run, in all.
  [[nodiscard]] uint64_t ranNs(uint64_t nowNs) const {
    return ranNs_ + (isRunning_ ? nowNs - std::min(nowNs, runningSinceNs_) : 0);
  }
  // When the code that is running began.
  [[nodiscard]] uint64_t runStartNs() const { return running_.back().since.atNs; }
  [[nodiscard]] CallRef callIn(uint32_t slot) const { return isOpen(slot) ? spans_[slot].call : CallRef(); }

  // Opens a span, whose code runs from now on, nested in any code that is already running.
  void open(uint32_t slot, std::optional<uint32_t> parent, CallRef call, const os::Library* library, const Moment& now);
  // This span's code runs from now on, or nobody's. It began to wait in the run `sinceRun`, if that is not 0.
  void run(std::optional<uint32_t> given, uint64_t sinceRun);
  void endCallback();
  void addWait(uint32_t slot, const Wait& wait);
  // A synchronous call has just ended inside the code that is running.
  void addCall(CallRef call, uint64_t startNs, uint64_t endNs, std::string_view labels);
  // Returns the span's trail, or null if it has none. The trail is valid until the slot is opened again.
  const Trail* close(uint32_t slot, std::string_view labels, uint64_t endNs);
  void drop(uint32_t slot);

 private:
  struct Span {
    Trail trail;
    CallRef call;
    const os::Library* library = nullptr;  // the library that its plain waits are for
    uint64_t serial = 0;                   // 0 while the slot is free
    uint32_t parent = 0;
    uint64_t parentSerial = 0;
    uint32_t callback = 0;  // the last in which it ran, or something ended for it
    uint64_t groupThrottledNs = 0;
    uint64_t awakeNs = 0;  // held until its first run is recorded
  };
  struct Running {
    uint32_t slot;
    Moment since;
  };
  // The call that the current callback was made for.
  struct Waker {
    uint32_t callback = 0;
    CallRef call;
    uint64_t readyNs = 0;
  };

  [[nodiscard]] bool isOpen(uint32_t slot) const { return slot < spans_.size() && spans_[slot].serial != 0; }
  [[nodiscard]] std::optional<uint32_t> parentOf(uint32_t slot) const;
  [[nodiscard]] std::vector<Running>::iterator findRunning(uint32_t slot);
  void start(uint32_t slot, const Moment& now);
  void stop(std::vector<Running>::iterator first, std::vector<Running>::iterator last, const Moment& now);
  void explainGap(uint32_t slot, uint64_t sinceRun, const Moment& now);
  void addWait(uint32_t slot, const Wait& wait, const Moment& now);
  void add(uint32_t slot, const Link& link, std::string_view text, const Trail* inner);
  Trail& withRoom(uint32_t slot, std::string_view text, const Trail* inner);
  void spill(uint32_t slot);

  bool isRunning_ = false;
  ThreadAccount& account_;
  const LoopTurns* turns_;
  const Flow& flow_;
  Spill spill_;
  std::vector<Span> spans_;        // by slot
  std::vector<Running> running_;   // a span that starts inside another's code lies above it
  std::optional<Running> paused_;  // stopped as the microtasks ended; the callback's ticks may resume it
  Waker waker_;
  uint64_t serials_ = 0;
  uint64_t ranNs_ = 0;
  uint64_t runningSinceNs_ = 0;
};

}  // namespace framescope::producer
