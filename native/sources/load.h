#pragma once

#include <map>
#include <optional>
#include <vector>

#include "os/cpu_idle.h"
#include "producer/intake.h"
#include "sinks/format.h"
#include "sources/source.h"
#include "sources/threads.h"

namespace framescope::sources {

// How busy the things were that a whole run may wait for: its CPUs, libuv's pool, and the main thread's event loop.
class LoadSource : public Source {
 public:
  LoadSource(producer::Intake& intake, ThreadSource& threads);

  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override;

 private:
  struct Look {
    std::vector<unsigned> cpus;
    std::optional<os::CpuTimes> times;
    // A figure that cannot be had is absent.
    std::map<sinks::LoadFigure, uint64_t> totals;
  };

  Look look();
  [[nodiscard]] std::optional<uint64_t> idleNsUntil(const Look& now, uint64_t cpusNs) const;

  producer::Intake& intake_;
  ThreadSource& threads_;
  Look last_;
  uint64_t lookedAtNs_ = 0;
  uint64_t gapNs_ = 0;
};

}  // namespace framescope::sources
