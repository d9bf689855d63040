#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "producer/nvtx_stack.h"
#include "producer/pool_ledger.h"
#include "producer/recorder.h"
#include "producer/scope.h"
#include "producer/span_slots.h"
#include "producer/switchboard.h"
#include "producer/task_ledger.h"

namespace framescope::producer {

// One thread's entry point: passes each call to the NVTX tool and to the running captures.
// Scopes are named by id, and must have been declared on this thread.
class Dispatcher {
 public:
  Dispatcher(Signal& signal, Flow& flow, Runtime runtime = {});
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  void declare(const Scope& scope);
  [[nodiscard]] bool knows(uint32_t scope) const { return scope < scopes_.size() && scopes_[scope] != nullptr; }

  // Catches up with captures that have started or stopped.
  void refresh() {
    if ((signal_.load(std::memory_order_relaxed) & kCapturesChanged) != 0) reattach();
  }

  // The recorder, if there is just one and no tool listens. Current while the signal is kActive.
  [[nodiscard]] Recorder* soleListener() const { return sole_; }

  void begin(uint16_t scope, Key key) {
    refresh();
    if (toolAttached_) nvtxStack_.push(*scopes_[scope], key);
    inward([&](Recorder& recorder) { recorder.begin(scope, key); });
  }

  void end(uint16_t scope) {
    outward([&](Recorder& recorder) { recorder.end(scope); });
    if (toolAttached_) nvtxStack_.pop(*scopes_[scope]);
  }

  // NVTX cannot take a range back, so there a discarded call just ends.
  void discard(uint16_t scope);
  void next(uint16_t scope, Key key);
  void set(uint16_t scope, size_t field, double value);
  void setKey(uint16_t scope, Key key);
  void fail(uint16_t scope);
  void label(uint16_t scope, size_t label, std::string_view text);
  void setChain(uint16_t scope, uint64_t chain);
  // A span that `isLinked` runs from now on. `parent` is the one that it belongs to, or 0.
  uint64_t startSpan(uint16_t scope, Key key, bool isLinked, uint64_t parent, uint64_t chain);
  void endSpan(uint16_t scope, uint64_t span, bool isDiscarded = false);
  void setSpanKey(uint64_t span, Key key);
  void failSpan(uint64_t span);
  void setOnSpan(uint64_t span, size_t field, double value);
  void labelSpan(uint64_t span, size_t label, std::string_view text);
  void mark(uint16_t scope, Key key);
  void changeState(uint16_t stage, uint64_t from, uint64_t to);
  void addTimed(uint16_t scope, uint32_t device, Key key, TimedWork work);
  void misuse(uint16_t scope, size_t kind);

  // These do what Linker's methods do, but take handles in place of slots.
  void run(uint64_t span, uint64_t sinceRun);
  void endCallback();
  void addWait(uint64_t span, const Linker::Wait& wait);

  // Gives a job that is being queued to the running span. False if nobody needs to know the job's library.
  bool claim(Job& job);
  void give(Job& job, uint64_t span);
  void deliver(const Job& job);

  // The sender's side of a task. A message that no span sends is posted too, to keep the order.
  void sendTask(uint64_t span, std::string key, bool keepsOrder, uint64_t queuedNs, uint64_t behind);
  // A task's answer has come. An empty key means the span's oldest answered task.
  void collectTask(uint64_t span, const std::string& key);
  // The worker's side. The task runs from now on, as a span does. Returns 0 if no span sent it.
  uint64_t receiveTask(const std::string& key, std::optional<uint64_t> threadStartNs);
  void endTask(uint64_t task, bool isAnswered);

  // As in Recorder. These never catch up with captures, because the collector calls them too.
  void beginPause();
  void endPause(uint16_t pauses);
  void endStretch(uint16_t stalls, bool isLast);

  // Leaves the captures after an exception, and says so in them.
  void giveUp(const char* cause) noexcept;

 private:
  void reattach();
  void setRunning(uint64_t span);
  void leave(uint64_t span, uint32_t slot);
  [[nodiscard]] CallRefs callsIn(uint32_t slot) const;
  // For a wait whose `behind` and `inner` differ from capture to capture.
  void addWait(uint32_t slot, Linker::Wait wait, const CallRefs& behind, const Task* answered);

  template <typename Action>
  void inward(const Action& action) {
    for (const auto& recorder : recorders_) {
      if (recorder) action(*recorder);
    }
  }
  template <typename Action>
  void outward(const Action& action) {
    for (size_t slot = kSlots; slot-- > 0;) {
      if (recorders_[slot]) action(*recorders_[slot]);
    }
  }

  Signal& signal_;
  Flow& flow_;
  Runtime runtime_;
  Recorder* sole_ = nullptr;
  bool toolAttached_ = false;
  std::array<std::unique_ptr<Recorder>, kSlots> recorders_;
  std::vector<const Scope*> scopes_;
  NvtxStack nvtxStack_;
  SpanSlots spans_;
  // These two are by handle.
  std::multimap<uint64_t, std::shared_ptr<Task>> sentTasks_;
  std::map<uint64_t, std::shared_ptr<Task>> receivedTasks_;
  CallRefs lastSender_{};
  uint64_t lastAnsweredNs_ = 0;
};

}  // namespace framescope::producer
