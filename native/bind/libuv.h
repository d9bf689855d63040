#pragma once

#include <uv.h>

#include <cstddef>
#include <vector>

// Every function that we call is weak, because Deno and Bun lack some, and the addon must still load there.
#pragma weak uv_async_init
#pragma weak uv_async_send
#pragma weak uv_backend_fd
#pragma weak uv_check_init
#pragma weak uv_check_start
#pragma weak uv_check_stop
#pragma weak uv_close
#pragma weak uv_handle_size
#pragma weak uv_metrics_idle_time
#pragma weak uv_metrics_info
#pragma weak uv_now
#pragma weak uv_prepare_init
#pragma weak uv_prepare_start
#pragma weak uv_prepare_stop
#pragma weak uv_ref
#pragma weak uv_timer_init
#pragma weak uv_timer_start
#pragma weak uv_timer_stop
#pragma weak uv_unref

namespace framescope::bind {

// A handle. One binary runs on many versions of Node, so the running libuv gives its size, and we touch
// only the public fields with which a struct begins.
template <typename Struct>
class UvStruct {
 public:
  explicit UvStruct(uv_handle_type type) : bytes_(uv_handle_size(type)) {}

  Struct* get() { return reinterpret_cast<Struct*>(bytes_.data()); }
  uv_handle_t* asHandle() { return reinterpret_cast<uv_handle_t*>(get()); }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace framescope::bind
