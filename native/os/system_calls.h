#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include <cerrno>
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

// The C library's read() is a cancellation point, which costs two atomic operations a call.
ssize_t readUncancellable(int fd, void* buffer, size_t size);

// systemCalls.read, made in place if it is the real one. A system call can wipe the CPU's
// predictions of return addresses, so each function between it and JavaScript costs a miss.
inline ssize_t readInPlace(int fd, void* buffer, size_t size) {
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  if (systemCalls.read == readUncancellable) [[likely]] {
    ssize_t result = SYS_read;  // NOLINT(misc-const-correctness): the assembly writes it
    asm volatile("syscall" : "+a"(result) : "D"(fd), "S"(buffer), "d"(size) : "rcx", "r11", "memory");
    if (result < 0) errno = static_cast<int>(-result);
    return result < 0 ? -1 : result;
  }
#endif
  return systemCalls.read(fd, buffer, size);
}

// "ENOSPC: No space left on device"
std::string describeErrno(int error);

}  // namespace framescope::os
