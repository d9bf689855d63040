#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "counters/control.h"
#include "nvtx/nvtx.h"
#include "os/timed_caller.h"

namespace framescope::session {

// Keeps a sampler on while any thread is in a chosen frame. This alone may pause the pipeline.
class SamplerGate {
 public:
  // With a control FIFO it drives perf, and without one, an NVTX capture range. The first call decides.
  void configure(const std::string& controlPath, const std::string& ackPath);
  void enter();
  void leave(size_t frames = 1);

 private:
  void callNvtx(std::function<void()> calls);
  void giveUpIf(const std::string& failure);

  std::mutex mutex_;
  bool isConfigured_ = false;
  bool hasFailed_ = false;
  bool drivesPerf_ = false;
  size_t open_ = 0;
  counters::Control control_;
  std::optional<os::TimedCaller> nvtxCaller_;
  nvtx::Label range_;
  nvtx::Label clock_;
  uint64_t rangeId_ = 0;
};

}  // namespace framescope::session
