#pragma once

#include <cstdint>

#include "os/file.h"

namespace framescope::os {

// Wakes the service thread at a time that any thread may move. Moving it costs a system call, and wakes nobody.
class Alarm {
 public:
  // Without a free descriptor, it never rings.
  Alarm();

  // On CLOCK_MONOTONIC.
  void set(uint64_t atNs) const;

  // The service thread's side. These do nothing until some alarm has been made.
  static bool waitForAny(uint64_t timeoutNs);
  static void ringNow();

 private:
  explicit Alarm(int pollFd);

  File timer_;
};

}  // namespace framescope::os
