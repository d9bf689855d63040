#pragma once

#include <array>
#include <memory>
#include <vector>

#include "producer/nvtx_stack.h"
#include "producer/recorder.h"
#include "producer/scope.h"
#include "producer/span_slots.h"
#include "producer/switchboard.h"

namespace framescope::producer {

// One thread's entry point: passes each call to the NVTX tool and to the running captures.
// Scopes are named by id, and must have been declared on this thread.
class Dispatcher {
 public:
  explicit Dispatcher(Signal& signal, Runtime runtime = {});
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
  uint64_t startSpan(uint16_t scope, Key key);
  void suspendSpan(uint64_t span);
  void endSpan(uint16_t scope, uint64_t span, bool isDiscarded = false);
  void setSpanKey(uint64_t span, Key key);
  void failSpan(uint64_t span);
  void setOnSpan(uint64_t span, size_t field, double value);
  void mark(uint16_t scope, Key key);
  void changeState(uint16_t stage, uint64_t from, uint64_t to);
  void addTimed(uint16_t scope, uint32_t device, Key key, double startNs, double elapsedNs);
  void misuse(uint16_t scope, size_t kind);

  // As in Recorder. These never catch up with captures, because the collector calls them too.
  void beginPause();
  void endPause(uint16_t pauses);
  void endStretch(uint16_t stalls, bool isLast);

  // Leaves the captures after an exception, and says so in them.
  void giveUp(const char* cause) noexcept;

 private:
  void reattach();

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
  Runtime runtime_;
  Recorder* sole_ = nullptr;
  bool toolAttached_ = false;
  std::array<std::unique_ptr<Recorder>, kSlots> recorders_;
  std::vector<const Scope*> scopes_;
  NvtxStack nvtxStack_;
  SpanSlots spans_;
};

}  // namespace framescope::producer
