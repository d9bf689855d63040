#pragma once

#include <napi.h>

#include <optional>

#include "bind/libuv.h"
#include "producer/runtime.h"

namespace framescope::bind {

// The jobs that we have queued on this thread ourselves. They do not wait for the program.
uint32_t& ownRequests();

// One thread's libuv loop. It deletes itself when the thread ends, once libuv has let go of its handle.
class NodeLoop final : public producer::EventLoop {
 public:
  explicit NodeLoop(napi_env env);
  NodeLoop(const NodeLoop&) = delete;
  NodeLoop& operator=(const NodeLoop&) = delete;

  // Calls `beforePoll` in every turn from now on, or with null no longer. It never keeps the loop alive.
  void watch(void (*beforePoll)());
  // The thread is at work, so its poll has returned.
  void noteWork();

  [[nodiscard]] int pollFd() const override;
  std::optional<uint64_t> wokeAtNs() override;
  [[nodiscard]] bool hasMoreToServe() const override;

 private:
  ~NodeLoop() override = default;
  void close();
  [[nodiscard]] uint32_t programsRequests() const;

  uv_loop_t* loop_ = nullptr;
  UvStruct<uv_prepare_t> prepare_{UV_PREPARE};
  void (*beforePoll_)() = nullptr;
  uint32_t polledFor_ = 0;  // how many handles and requests
  uint64_t idleNsAtPoll_ = 0;
  std::optional<uint64_t> wokeAtNs_;
  napi_async_cleanup_hook_handle cleanup_ = nullptr;
};

}  // namespace framescope::bind
