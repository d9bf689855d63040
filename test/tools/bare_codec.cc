// An arm64 codec that is made as dav1d is: C without frame pointers, over assembly without unwind tables.
// Each kernel spins for as many turns as its argument says.
#include <node_api.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <thread>

#ifdef __aarch64__
// NOLINTNEXTLINE(portability-no-assembler, hicpp-no-assembler): that is what it tests
asm(R"(
  .text
  .macro function name
    .p2align 4; .globl \name; .protected \name; .type \name, %function; \name:
  .endm
  .macro spin
    1: subs x0, x0, #1; b.ne 1b
  .endm
  .macro end name
    .size \name, . - \name
  .endm

  function leaf_neon
    spin; ret
  end leaf_neon

  function roomy_neon
    stp d8, d9, [sp, #-32]!; sub sp, sp, #1, lsl #12
    spin
    add sp, sp, #1, lsl #12; ldp d8, d9, [sp], #32; ret
  end roomy_neon

  function saving_neon
    hint #25; str x30, [sp, #-16]!; sub sp, sp, #512
    mov x1, x0; bl leaf_neon; mov x0, x1; spin
    add sp, sp, #512; ldr x30, [sp], #16; hint #29; ret
  end saving_neon

  function keeping_neon
    mov x15, x30; sub sp, sp, #256
    adr x4, leaf_neon; blr x4
    add sp, sp, #256; ret x15
  end keeping_neon

  function sized_neon
    str x30, [sp, #-16]!; mov x9, #2048; sub sp, sp, x9
    bl leaf_neon
    add sp, sp, x9; ldr x30, [sp], #16; ret
  end sized_neon

  function jumping_neon
    stp d8, d9, [sp, #-48]!; spin
    adr x9, 2f; br x9
    ret
    2: ldp d8, d9, [sp], #48; ret
  end jumping_neon

  function hiding_neon
    fmov d0, x30; bl leaf_neon; fmov x30, d0; ret
  end hiding_neon
)");
#endif

using Kernel = void(uint64_t turns);

// NOLINTBEGIN(misc-use-internal-linkage, readability-identifier-naming): a stripped build names them by their exports
extern "C" {
Kernel leaf_neon, roomy_neon, saving_neon, keeping_neon, sized_neon, jumping_neon, hiding_neon;
std::array<Kernel*, 7> kernels{leaf_neon, roomy_neon, saving_neon, keeping_neon, sized_neon, jumping_neon, hiding_neon};

// It leaves return addresses behind, in the room that the kernels take.
[[gnu::noinline]] uint64_t parseHeader(uint64_t depth) {  // NOLINT(misc-no-recursion)
  const volatile uint64_t kept = depth;
  return depth == 0 ? 0 : parseHeader(depth - 1) * kept;
}

[[gnu::noinline]] uint64_t predictBlock(uint64_t turns) {
  const uint64_t header = parseHeader(200);
  for (Kernel* kernel : kernels) kernel(turns);
  return header;
}

[[gnu::noinline]] uint64_t decodeTile(uint64_t turns) { return predictBlock(turns) + 1; }
}
// NOLINTEND(misc-use-internal-linkage, readability-identifier-naming)

NAPI_MODULE_INIT() {
  const auto decode = [](napi_env /*env*/, napi_callback_info /*info*/) -> napi_value {
    constexpr uint64_t kTurns = 8'000'000;
    std::thread([] {
      // Until the sampler has found this thread.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      return decodeTile(kTurns);
    }).join();
    decodeTile(kTurns);
    return nullptr;
  };
  napi_create_function(env, "decode", NAPI_AUTO_LENGTH, decode, nullptr, &exports);
  return exports;
}
