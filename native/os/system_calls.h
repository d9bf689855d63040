#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstddef>
#include <string>

namespace framescope::os {

// The one seam between framescope and the calls that a kernel may refuse. Tests replace entries to
// stage faults. Each follows the C library: -1 (or MAP_FAILED) and errno.
struct SystemCalls {
  int (*perfEventOpen)(const perf_event_attr& attributes, pid_t tid, int groupFd);
  ssize_t (*read)(int fd, void* buffer, size_t size);
  ssize_t (*write)(int fd, const void* buffer, size_t size);
  int (*enableGroup)(int leaderFd);
  void* (*mapCounterPage)(int fd);
  int (*close)(int fd);
};

extern SystemCalls systemCalls;

// "ENOSPC: No space left on device"
std::string describeErrno(int error);

}  // namespace framescope::os
