#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "stacks/perf_probe.h"
#include "stacks/timer_probe.h"

namespace framescope::stacks {

// How much attention a thread gets. An overdue one is hurried at first, and only while that can be afforded.
enum class Pace : uint8_t { kOrdinary, kOverdue, kHurried };

// The probes that sample one thread while it runs, and the time that each of their samples stands for.
class SampledThread {
 public:
  static constexpr uint64_t kHurriedPeriodNs = 2'000'000;

  SampledThread(pid_t tid, uint64_t periodNs, PerfProbe::Room room, SignalPool& pool);

  [[nodiscard]] PerfProbe* perf() const { return perf_.get(); }
  [[nodiscard]] bool isSampled() const { return perf_ || timer_; }
  void setPace(Pace pace);

  // The time that a snapshot stands for, or 0 to leave it out. Corrects its state too. Snapshots must come in order.
  uint64_t weigh(Snapshot& snapshot, Readable& memory);

 private:
  [[nodiscard]] uint64_t periodAt(Pace pace) const;
  void startTimer();
  void setPerfsPeriod();

  pid_t tid_;
  uint64_t periodNs_;
  PerfProbe::Room room_;
  SignalPool& pool_;
  Pace pace_ = Pace::kOrdinary;
  uint32_t calmLooks_ = 0;
  bool isSlowingOwed_ = false;  // the hurry is over, and the timer still has its period
  std::unique_ptr<PerfProbe> perf_;
  std::unique_ptr<TimerProbe> timer_;
  uint64_t perfCpuNs_ = 0;
  uint64_t timerCpuNs_ = 0;
  uint64_t longestPeriodNs_;  // since perf's last sample
};

}  // namespace framescope::stacks
