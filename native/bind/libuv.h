#pragma once

#include <node_api.h>

#include <array>
#include <cstddef>
#include <cstdint>

// The few functions of libuv that we need, whose interface is fixed. They are weak, because Deno lacks them.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak, gnu::visibility("default")]] size_t uv_handle_size(int type);
[[gnu::weak, gnu::visibility("default")]] int uv_handle_get_type(const void* handle);
[[gnu::weak, gnu::visibility("default")]] void* uv_handle_get_data(const void* handle);
[[gnu::weak, gnu::visibility("default")]] void uv_handle_set_data(void* handle, void* data);
[[gnu::weak, gnu::visibility("default")]] void uv_ref(void* handle);
[[gnu::weak, gnu::visibility("default")]] void uv_unref(void* handle);
[[gnu::weak, gnu::visibility("default")]] void uv_close(void* handle, void (*onClosed)(void*));
[[gnu::weak, gnu::visibility("default")]] void uv_walk(uv_loop_s* loop, void (*visit)(void* handle, void* argument),
                                                       void* argument);
[[gnu::weak, gnu::visibility("default")]] int uv_timer_init(uv_loop_s* loop, void* timer);
[[gnu::weak, gnu::visibility("default")]] int uv_timer_start(void* timer, void (*onDue)(void*), uint64_t ms,
                                                             uint64_t repeatMs);
[[gnu::weak, gnu::visibility("default")]] int uv_timer_stop(void* timer);
[[gnu::weak, gnu::visibility("default")]] int uv_prepare_init(uv_loop_s* loop, void* prepare);
[[gnu::weak, gnu::visibility("default")]] int uv_prepare_start(void* prepare, void (*beforePoll)(void*));
[[gnu::weak, gnu::visibility("default")]] int uv_prepare_stop(void* prepare);
[[gnu::weak, gnu::visibility("default")]] size_t uv_stream_get_write_queue_size(const void* stream);
[[gnu::weak, gnu::visibility("default")]] int uv_is_writable(const void* stream);
[[gnu::weak, gnu::visibility("default")]] size_t uv_udp_get_send_queue_count(const void* udp);
[[gnu::weak, gnu::visibility("default")]] int uv_backend_fd(const uv_loop_s* loop);
[[gnu::weak, gnu::visibility("default")]] int uv_backend_timeout(const uv_loop_s* loop);
[[gnu::weak, gnu::visibility("default")]] uint64_t uv_now(const uv_loop_s* loop);
[[gnu::weak, gnu::visibility("default")]] uint64_t uv_metrics_idle_time(uv_loop_s* loop);
[[gnu::weak, gnu::visibility("default")]] size_t uv_req_size(int type);
[[gnu::weak, gnu::visibility("default")]] void* uv_req_get_data(const void* request);
[[gnu::weak, gnu::visibility("default")]] void uv_req_set_data(void* request, void* data);
[[gnu::weak, gnu::visibility("default")]] int uv_queue_work(uv_loop_s* loop, void* request, void (*work)(void*),
                                                            void (*afterWork)(void*, int));
[[gnu::weak, gnu::visibility("default")]] int uv_cancel(void* request);
}
// NOLINTEND(readability-identifier-naming)

namespace framescope::bind {

// Types of handles, and one of requests.
constexpr int kUvPipe = 7;
constexpr int kUvPrepare = 9;
constexpr int kUvTcp = 12;
constexpr int kUvTimer = 13;
constexpr int kUvUdp = 15;
constexpr int kUvWork = 7;

// The public fields with which a loop begins, in every libuv 1.x that Node has.
struct UvLoopHead {
  void* data;
  unsigned activeHandles;
  std::array<void*, 2> handles;
  unsigned activeRequests;
};

}  // namespace framescope::bind
