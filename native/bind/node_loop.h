#pragma once

#include <napi.h>

#include <memory>
#include <optional>

#include "bind/libuv.h"
#include "producer/runtime.h"

namespace framescope::bind {

// The jobs that we have queued on this thread ourselves. They do not wait for the program.
uint32_t& ownRequests();

// Whether the thread is in a callback of one of our own timers.
bool& isInOwnTimer();

// Turns every loop, which starts our resting timers. So idle threads learn that a capture has started or stopped.
void nudgeWatchedLoops();

// One thread's libuv loop. It deletes itself when the thread ends, once libuv has let go of its handles.
class NodeLoop final : public producer::EventLoop {
 public:
  explicit NodeLoop(napi_env env);
  NodeLoop(const NodeLoop&) = delete;
  NodeLoop& operator=(const NodeLoop&) = delete;

  // Calls `beforePoll` in every turn from now on, or with null no longer. It never keeps the loop alive.
  void watch(void (*beforePoll)());
  // The thread is at work, so its poll has returned.
  void noteWork();
  // Like noteWork(), when the thread is about to run JavaScript. That shows what it had been waiting for.
  void noteCall();
  // Call it once in each turn. False if the turn only ran our own timers.
  bool takeWork();

  [[nodiscard]] std::shared_ptr<producer::LoopPoll> poll() const override { return poll_; }
  std::optional<uint64_t> wokeAtNs() override;
  [[nodiscard]] bool hasMoreToServe() const override;

 private:
  ~NodeLoop() override = default;
  void close();
  [[nodiscard]] uint32_t programsRequests() const;
  [[nodiscard]] uint64_t inputEvents() const;

  uv_loop_t* loop_ = nullptr;
  std::shared_ptr<producer::LoopPoll> poll_;
  UvStruct<uv_prepare_t> prepare_{UV_PREPARE};
  UvStruct<uv_check_t> check_{UV_CHECK};
  UvStruct<uv_async_t> nudge_{UV_ASYNC};
  unsigned openHandles_ = 3;
  bool isMain_ = false;
  bool isInPoll_ = false;
  bool hasRunProgram_ = false;
  bool hasRunOwnTimer_ = false;
  uint64_t polledAtNs_ = 0;
  uint64_t sleptNs_ = 0;  // since the program's code last ran
  void (*beforePoll_)() = nullptr;
  uint32_t polledFor_ = 0;  // how many handles and requests the last poll waited for
  uint64_t idleNsAtPoll_ = 0;
  uint64_t inputEventsAtPoll_ = 0;
  std::optional<uint64_t> wokeAtNs_;
  napi_async_cleanup_hook_handle cleanup_ = nullptr;
};

}  // namespace framescope::bind
