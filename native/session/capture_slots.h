#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "os/service_thread.h"
#include "session/capture.h"

namespace framescope::capture {

// A program's own capture and that of `framescope record` run side by side, and share nothing.
enum Slot : uint8_t { kCommandSlot, kProgramSlot, kSlots };
using Captures = std::array<std::shared_ptr<Capture>, kSlots>;

// A thread's signal. While it is 0, JavaScript does not call the addon at all.
using Signal = std::atomic<int32_t>;
constexpr int32_t kActive = 1;
constexpr int32_t kCapturesChanged = 2;

// Starts and stops the process's captures, and tells every thread.
class Hub {
 public:
  static Hub& instance();

  void join(Signal& signal);
  void leave(Signal& signal);

  // The running captures. Sets the signal to say whether anything listens.
  Captures acknowledge(Signal& signal, bool toolAttached);
  Captures running();
  // From now on, threads report their calls although no capture or tool listens.
  void stayActive();

  // False if the slot is taken. Throws std::system_error.
  bool start(Slot slot, const CaptureOptions& options);
  std::optional<CaptureResult> stop(Slot slot);
  // How many captures the slot has had.
  [[nodiscard]] uint32_t starts(Slot slot) const { return starts_[slot]; }

 private:
  void drainAll();
  void signalAll();
  Captures runningLocked();

  std::mutex drainMutex_;  // taken first, and held during I/O
  std::mutex mutex_;
  std::vector<Signal*> signals_;
  bool staysActive_ = false;
  Captures captures_;
  std::array<std::shared_ptr<os::ServiceThread>, kSlots> serviceThreads_;
  std::array<std::atomic<uint32_t>, kSlots> starts_{};
  std::once_flag exitHook_;
};

}  // namespace framescope::capture
