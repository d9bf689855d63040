// An addon whose time goes into a C++ function, into one with a Rust name, and into assembly without unwind tables.
#include <node_api.h>

#include <cstdint>

extern "C" uint64_t bareLoop(uint64_t turns);
// As a codec's assembly does, it takes room on the stack, and on x64 uses the frame pointer for something else.
// NOLINTNEXTLINE(portability-no-assembler, hicpp-no-assembler): that is what it tests
asm(".text; .p2align 4; .globl bareLoop; .hidden bareLoop; bareLoop:"
#ifdef __aarch64__
    "sub sp, sp, #512; 1: subs x0, x0, #1; b.ne 1b; add sp, sp, #512; ret"
#else
    "push %rbp; sub $512, %rsp; mov %rdi, %rbp; 1: dec %rbp; jnz 1b; add $512, %rsp; pop %rbp; xor %eax, %eax; ret"
#endif
);

// NOLINTBEGIN(misc-use-internal-linkage): a stripped build names them by their exports
namespace codec {

template <typename Sample>
[[gnu::noinline]] uint64_t filterRows(uint64_t turns) {
  volatile Sample sum = 0;
  for (uint64_t turn = 0; turn < turns / 4; ++turn) sum = sum + 1;
  return sum;
}

[[gnu::noinline]] uint64_t inRust(uint64_t turns) asm("_RNvNtCs1234_5rav1e7predict5intra");
uint64_t inRust(uint64_t turns) { return filterRows<uint16_t>(turns) + 1; }

// The first call leaves return addresses behind in the room that the assembly takes.
[[gnu::noinline]] uint64_t decodeBlock(uint64_t turns) { return inRust(turns) + bareLoop(turns) + 1; }

}  // namespace codec
// NOLINTEND(misc-use-internal-linkage)

NAPI_MODULE_INIT() {
  const auto decode = [](napi_env callEnv, napi_callback_info info) -> napi_value {
    napi_value value = nullptr;
    size_t count = 1;
    int64_t turns = 0;
    napi_get_cb_info(callEnv, info, &count, &value, nullptr, nullptr);
    napi_get_value_int64(callEnv, value, &turns);
    napi_create_int64(callEnv, static_cast<int64_t>(codec::decodeBlock(static_cast<uint64_t>(turns))), &value);
    return value;
  };
  napi_create_function(env, "decode", NAPI_AUTO_LENGTH, decode, nullptr, &exports);
  return exports;
}
