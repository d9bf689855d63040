#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "producer/intake.h"

namespace framescope::producer {

using Intakes = std::array<std::shared_ptr<Intake>, kSlots>;

// A thread's signal. While it is 0, JavaScript does not call the addon at all.
using Signal = std::atomic<int32_t>;
constexpr int32_t kActive = 1;
constexpr int32_t kCapturesChanged = 2;

// Tells every thread of the process where to send its calls.
class Switchboard {
 public:
  static Switchboard& instance();

  void join(Signal& signal);
  void leave(Signal& signal);
  // The threads that have joined.
  std::vector<pid_t> threads();

  // Null disconnects the slot.
  void connect(Slot slot, std::shared_ptr<Intake> intake);
  Intakes connected();
  // The same as connected(), and sets the signal to say whether anything listens.
  Intakes acknowledge(Signal& signal, bool toolAttached);
  // From now on, threads report their calls although no capture or tool listens.
  void stayActive();

 private:
  void signalAll();

  std::mutex mutex_;
  std::map<Signal*, pid_t> signals_;  // with their threads
  bool staysActive_ = false;
  Intakes intakes_;
};

}  // namespace framescope::producer
