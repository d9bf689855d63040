#pragma once

#include <array>
#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "os/service_thread.h"
#include "producer/switchboard.h"
#include "session/capture.h"

namespace framescope::session {

using Captures = std::array<std::shared_ptr<Capture>, producer::kSlots>;

// Starts and stops the process's captures, and has the service thread drain them.
class CaptureSlots {
 public:
  static CaptureSlots& instance();

  // False if the slot is taken. Throws std::system_error.
  bool start(producer::Slot slot, const CaptureOptions& options);
  // The service thread finishes the capture. If its disk does not answer, this gives up after a few seconds.
  std::optional<CaptureResult> stop(producer::Slot slot);

  // A capture that has failed is not among them, although it waits in its slot for stop().
  Captures running();
  // How many captures the slot has had.
  [[nodiscard]] uint32_t starts(producer::Slot slot) const { return starts_[slot]; }

 private:
  using Finishing = std::packaged_task<CaptureResult()>;

  uint64_t serve(bool isWoken);
  std::vector<Finishing> takeFinishing();

  std::mutex stopMutex_;   // so that an exit waits for a stop that another thread has begun
  std::mutex drainMutex_;  // held during I/O, so stop() never takes it
  uint64_t drainDueNs_ = 0;
  std::mutex mutex_;  // guards the next three
  Captures captures_;
  std::array<std::shared_ptr<os::ServiceThread>, producer::kSlots> serviceThreads_;
  std::vector<Finishing> finishing_;
  std::array<std::atomic<uint32_t>, producer::kSlots> starts_{};
  std::once_flag exitHook_;
};

}  // namespace framescope::session
