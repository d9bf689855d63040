// An addon whose loop(n) runs 2n instructions, and a constant few around them.
#include <node_api.h>

#include <cstdint>

namespace {

napi_value loop(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value argument = nullptr;
  int64_t turns = 0;
  napi_get_cb_info(env, info, &count, &argument, nullptr, nullptr);
  napi_get_value_int64(env, argument, &turns);
#ifdef __aarch64__
  asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
  asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");  // NOLINT(portability-no-assembler)
#endif
  return nullptr;
}

}  // namespace

NAPI_MODULE_INIT() {
  napi_create_function(env, "loop", NAPI_AUTO_LENGTH, loop, nullptr, &exports);
  return exports;
}
