#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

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
  std::optional<CaptureResult> stop(producer::Slot slot);

  // A capture that has failed is not among them, although it waits in its slot for stop().
  Captures running();
  // How many captures the slot has had.
  [[nodiscard]] uint32_t starts(producer::Slot slot) const { return starts_[slot]; }

 private:
  uint64_t serve(bool isWoken);

  std::mutex drainMutex_;  // taken first, and held during I/O
  std::array<std::shared_ptr<os::ServiceThread>, producer::kSlots> serviceThreads_;
  uint64_t drainDueNs_ = 0;
  std::mutex mutex_;
  Captures captures_;
  std::array<std::atomic<uint32_t>, producer::kSlots> starts_{};
  std::once_flag exitHook_;
};

}  // namespace framescope::session
