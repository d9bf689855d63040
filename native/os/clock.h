#pragma once

#include <sys/time.h>

#include <cstdint>
#include <ctime>
#include <optional>

namespace framescope::os {

constexpr uint64_t toNs(timespec time) { return static_cast<uint64_t>((time.tv_sec * 1'000'000'000) + time.tv_nsec); }
constexpr uint64_t toNs(timeval time) { return static_cast<uint64_t>((time.tv_sec * 1'000'000) + time.tv_usec) * 1000; }

constexpr timespec toTimespec(uint64_t ns) {
  return {.tv_sec = static_cast<time_t>(ns / 1'000'000'000), .tv_nsec = static_cast<long>(ns % 1'000'000'000)};
}

std::optional<uint64_t> readClock(clockid_t clock);
uint64_t monotonicNs();

// True where the CPU's own counter has a constant rate and agrees between cores.
bool hasInvariantCounter();

inline uint64_t readCycleCounter() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  uint64_t value = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile("isb; mrs %0, cntvct_el0" : "=r"(value));
  return value;
#else
  return monotonicNs();
#endif
}

// The cheapest trustworthy time stamp. session::Timeline turns its ticks into nanoseconds.
class TickClock {
 public:
  [[nodiscard]] uint64_t now() const { return invariant_ ? readCycleCounter() : monotonicNs(); }

 private:
  bool invariant_ = hasInvariantCounter();
};

// A rough length of a tick, for a thread that cannot wait for the capture's timeline.
class TickRate {
 public:
  // 0 until it has been measured.
  [[nodiscard]] double nsPerTick() const { return nsPerTick_; }

  void measure(uint64_t nowTicks, uint64_t nowNs) {
    constexpr uint64_t kEnoughNs = 1'000'000;
    const bool isEnough = nowNs - sinceNs_ >= kEnoughNs;
    if (nowTicks > sinceTicks_ && (isEnough || nsPerTick_ == 0))
      nsPerTick_ = static_cast<double>(nowNs - sinceNs_) / static_cast<double>(nowTicks - sinceTicks_);
    if (!isEnough) return;
    sinceTicks_ = nowTicks;
    sinceNs_ = nowNs;
  }

 private:
  uint64_t sinceTicks_ = TickClock().now();
  uint64_t sinceNs_ = monotonicNs();
  double nsPerTick_ = 0;
};

}  // namespace framescope::os
