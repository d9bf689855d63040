#pragma once

#include <napi.h>

#include <map>
#include <optional>

#include "bind/libuv.h"
#include "producer/runtime.h"

namespace framescope::bind {

// How many threads libuv's pool gets if it starts now.
uint32_t poolSizeSetting();

// One thread's libuv loop. It deletes itself when the thread ends, once libuv has let go of its handle and its probes.
class NodeLoop final : public producer::EventLoop {
 public:
  explicit NodeLoop(napi_env env);
  NodeLoop(const NodeLoop&) = delete;
  NodeLoop& operator=(const NodeLoop&) = delete;

  // Calls `beforePoll` in every turn from now on, or with null no longer. It never keeps the loop alive.
  void watch(void (*beforePoll)());
  // Native code is about to call JavaScript.
  void noteCallbackStart();
  void noteCallbackEnd();
  // The thread has worked since the poll, so the time until the next callback is not all idle.
  void noteWork() { wait_.reset(); }

  [[nodiscard]] int pollFd() const override;
  [[nodiscard]] uint64_t idleNs() const override;
  [[nodiscard]] uint64_t callbackEndNs() const override;
  [[nodiscard]] bool hasMoreToServe() const override;
  [[nodiscard]] uint32_t requests() const override;
  [[nodiscard]] uint64_t socketsStamp() const override;
  bool hasPool() override;
  [[nodiscard]] bool mayPoolBeFull() const override;
  [[nodiscard]] uint32_t poolSize() const override;
  std::shared_ptr<producer::PoolProbe> queueProbe() override;
  void withdraw(const producer::PoolProbe& probe) override;

 private:
  struct Job;
  struct Wait {
    uint64_t startNs;
    uint64_t idleNsBefore;
  };

  ~NodeLoop() override = default;
  void publishRequests(uint32_t requests);
  [[nodiscard]] uint32_t socketRequests() const;
  void close();
  void deleteIfDone();

  napi_env env_;
  uv_loop_t* loop_ = nullptr;
  UvStruct<uv_prepare_t> prepare_{UV_PREPARE};
  void (*beforePoll_)() = nullptr;
  std::map<const producer::PoolProbe*, Job*> probes_;
  uint32_t publishedRequests_ = 0;
  uint32_t polledFor_ = 0;  // how many handles and requests
  uint64_t callbackEndNs_ = 0;
  std::optional<Wait> wait_;  // of a poll that may sleep, until its first callback
  uint64_t uncountedIdleNs_ = 0;
  napi_async_cleanup_hook_handle cleanup_ = nullptr;
  bool isClosing_ = false;
  bool isClosed_ = false;
};

}  // namespace framescope::bind
