#pragma once

#include <uv.h>

#include <cstddef>
#include <vector>

// Every function that we call is weak, because Deno and Bun lack some, and the addon must still load there.
#pragma weak uv_backend_fd
#pragma weak uv_backend_timeout
#pragma weak uv_cancel
#pragma weak uv_close
#pragma weak uv_handle_get_type
#pragma weak uv_handle_size
#pragma weak uv_is_writable
#pragma weak uv_metrics_idle_time
#pragma weak uv_now
#pragma weak uv_prepare_init
#pragma weak uv_prepare_start
#pragma weak uv_prepare_stop
#pragma weak uv_queue_work
#pragma weak uv_ref
#pragma weak uv_req_size
#pragma weak uv_stream_get_write_queue_size
#pragma weak uv_timer_init
#pragma weak uv_timer_start
#pragma weak uv_timer_stop
#pragma weak uv_udp_get_send_queue_count
#pragma weak uv_unref
#pragma weak uv_walk

namespace framescope::bind {

// A handle or a request. One binary runs on many versions of Node, so the running libuv gives its size, and we touch
// only the public fields with which a struct begins.
template <typename Struct>
class UvStruct {
 public:
  explicit UvStruct(uv_handle_type type) : bytes_(uv_handle_size(type)) {}
  explicit UvStruct(uv_req_type type) : bytes_(uv_req_size(type)) {}

  Struct* get() { return reinterpret_cast<Struct*>(bytes_.data()); }
  uv_handle_t* asHandle() { return reinterpret_cast<uv_handle_t*>(get()); }
  uv_req_t* asRequest() { return reinterpret_cast<uv_req_t*>(get()); }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace framescope::bind
