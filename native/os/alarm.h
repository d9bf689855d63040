#pragma once

#include <atomic>
#include <cstdint>

namespace framescope::os {

// Wakes the service thread at a time that any thread may move. Moving it costs a system call at most, and wakes nobody.
// All alarms share one timer, so a thread needs no descriptor for its own.
class Alarm {
 public:
  // It never rings if that timer could not be made, or if a thousand alarms exist already.
  Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  // On CLOCK_MONOTONIC.
  void set(uint64_t atNs) const;

  // The service thread's side. These do nothing until some alarm has been made.
  static bool waitForAny(uint64_t timeoutNs);
  static void ringNow();

 private:
  std::atomic<uint64_t>* ringsAtNs_ = nullptr;
};

}  // namespace framescope::os
