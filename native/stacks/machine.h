#pragma once

#include <asm/perf_regs.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "stacks/memory.h"

// All that sampling and unwinding must know of x64 and arm64.
namespace framescope::stacks {

// 0 stands for a register whose value is unknown.
struct Registers {
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t fp = 0;
  uint64_t link = 0;  // arm64's return address
#ifdef __aarch64__
  std::array<uint64_t, 29> others{};  // x0 to x28. Assembly may keep a return address in any.
#else
  std::array<uint64_t, 0> others{};
#endif
};

// The instruction before a return address. An indirect call has no target.
struct CallInstruction {
  std::optional<uint64_t> target;
};

#ifdef __aarch64__

constexpr bool kHasLinkRegister = true;
constexpr uint64_t kDwarfFp = 29;
constexpr uint64_t kDwarfSp = 31;
constexpr uint64_t kFunctionAlignment = 4;
constexpr uint64_t kPerfRegisters = (2ULL << PERF_REG_ARM64_PC) - 1;

// perf gives the registers in the order of their bits.
template <typename Next>
Registers fromPerf(const Next& next) {
  Registers registers;
  for (uint64_t& value : registers.others) value = next();
  for (uint64_t* value : {&registers.fp, &registers.link, &registers.sp, &registers.pc}) *value = next();
  return registers;
}

inline Registers fromSignal(const ucontext_t& context) {
  const auto& saved = context.uc_mcontext;
  Registers registers{.pc = saved.pc, .sp = saved.sp, .fp = saved.regs[29], .link = saved.regs[30]};
  std::copy_n(std::begin(saved.regs), registers.others.size(), registers.others.begin());
  return registers;
}

[[gnu::always_inline]] inline Registers registersHere() {
  Registers registers;
  asm volatile("mov %0, x29; mov %1, sp; adr %2, ." : "=r"(registers.fp), "=r"(registers.sp), "=r"(registers.pc));
  return registers;
}

// Grace signs return addresses. XPACLRI removes the signature, and does nothing on a CPU that lacks it.
inline uint64_t withoutSignature(uint64_t address) {
  asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
  return address;
}

inline std::optional<CallInstruction> callBefore(Readable& memory, uint64_t address) {
  const uint32_t word = address % 4 == 0 ? memory.get<uint32_t>(address - 4).value_or(0) : 0;
  if (word >> 26U == 0x25)  // BL
    return CallInstruction{address - 4 + static_cast<uint64_t>(int64_t{static_cast<int32_t>(word << 6U)} / 16)};
  return (word & 0xFEFFF000U) == 0xD63F0000U ? std::optional(CallInstruction{}) : std::nullopt;  // BLR, signed or not
}

inline bool followsSystemCall(Readable& memory, uint64_t pc) { return memory.get<uint32_t>(pc - 4) == 0xD4000001U; }

#else

constexpr bool kHasLinkRegister = false;
constexpr uint64_t kDwarfFp = 6;
constexpr uint64_t kDwarfSp = 7;
constexpr uint64_t kFunctionAlignment = 16;
constexpr uint64_t kPerfRegisters = (1ULL << PERF_REG_X86_BP) | (1ULL << PERF_REG_X86_SP) | (1ULL << PERF_REG_X86_IP);

template <typename Next>
Registers fromPerf(const Next& next) {
  Registers registers;
  for (uint64_t* value : {&registers.fp, &registers.sp, &registers.pc}) *value = next();
  return registers;
}

inline Registers fromSignal(const ucontext_t& context) {
  const auto saved = [&](int name) { return static_cast<uint64_t>(context.uc_mcontext.gregs[name]); };
  return {.pc = saved(REG_RIP), .sp = saved(REG_RSP), .fp = saved(REG_RBP)};
}

[[gnu::always_inline]] inline Registers registersHere() {
  Registers registers;
  asm volatile("mov %%rbp, %0; mov %%rsp, %1; lea 0(%%rip), %2"
               : "=r"(registers.fp), "=r"(registers.sp), "=r"(registers.pc));
  return registers;
}

inline uint64_t withoutSignature(uint64_t address) { return address; }

// The length of FF /2, the indirect call, follows from its next two bytes.
constexpr size_t indirectCallLength(unsigned modRm, unsigned sib) {
  const unsigned mode = modRm >> 6U;
  const bool hasSib = mode != 3 && (modRm & 7U) == 4;
  const bool isAbsolute = mode == 0 && ((hasSib ? sib : modRm) & 7U) == 5;
  return 2 + (hasSib ? 1 : 0) + (mode == 1 ? 1 : 0) + (mode == 2 || isAbsolute ? 4 : 0);
}

inline std::optional<CallInstruction> callBefore(Readable& memory, uint64_t address) {
  constexpr size_t kLongest = 7;
  const auto bytes = memory.get<std::array<uint8_t, kLongest + 1> >(address - kLongest);
  if (!bytes) return std::nullopt;
  for (size_t at = 0; at + 2 <= kLongest; ++at) {
    const unsigned modRm = bytes->at(at + 1);
    const bool isCall = bytes->at(at) == 0xFF && ((modRm >> 3U) & 7U) == 2;
    if (isCall && at + indirectCallLength(modRm, bytes->at(at + 2)) == kLongest) return CallInstruction{};
  }
  if (bytes->at(kLongest - 5) != 0xE8) return std::nullopt;
  return CallInstruction{address + static_cast<uint64_t>(int64_t{memory.get<int32_t>(address - 4).value_or(0)})};
}

inline bool followsSystemCall(Readable& memory, uint64_t pc) { return memory.get<uint16_t>(pc - 2) == 0x050F; }

#endif

}  // namespace framescope::stacks
