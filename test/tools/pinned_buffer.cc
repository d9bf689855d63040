// An addon that registers a buffer of 3 MB with io_uring, which counts it as locked memory. It returns 0 or the errno.
#include <linux/io_uring.h>
#include <node_api.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

NAPI_MODULE_INIT() {
  const auto pin = [](napi_env callEnv, napi_callback_info /*info*/) -> napi_value {
    std::vector<char> buffer(size_t{3} << 20U);
    const iovec range{.iov_base = buffer.data(), .iov_len = buffer.size()};
    io_uring_params parameters{};
    const long ring = syscall(SYS_io_uring_setup, 1, &parameters);
    const bool isPinned = ring >= 0 && syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &range, 1) == 0;
    napi_value result = nullptr;
    napi_create_int32(callEnv, isPinned ? 0 : errno, &result);
    return result;
  };
  napi_create_function(env, "pin", NAPI_AUTO_LENGTH, pin, nullptr, &exports);
  return exports;
}
