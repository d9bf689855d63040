#pragma once

#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/types.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <ctime>
#include <string>

namespace framescope::os {

// The one seam between framescope and the calls that a kernel may refuse. Tests replace entries to
// stage faults. Each follows the C library: -1 (or MAP_FAILED) and errno.
struct SystemCalls {
  int (*perfEventOpen)(const perf_event_attr& attributes, pid_t tid, int groupFd);
  ssize_t (*read)(int fd, void* buffer, size_t size);
  ssize_t (*readAt)(int fd, void* buffer, size_t size, off_t offset);
  ssize_t (*write)(int fd, const void* buffer, size_t size);
  int (*enableGroup)(int leaderFd);
  int (*refreshEvent)(int fd, int overflows);
  void* (*mapEvent)(int fd, size_t bytes);
  int (*getUsage)(int who, rusage* usage);
  int (*readCpuClock)(clockid_t clock, timespec* time);
  int (*close)(int fd);
};

extern SystemCalls systemCalls;

// The C library's read() is a cancellation point, which costs two atomic operations a call.
ssize_t readUncancellable(int fd, void* buffer, size_t size);

// Calls an entry of the seam, in place if it is the real one. A system call can wipe the CPU's
// predictions of return addresses, so each function between it and JavaScript costs a miss.
template <typename Result, typename... Arguments>
[[gnu::always_inline]] inline Result callInPlace([[maybe_unused]] long number, Result (*entry)(Arguments...),
                                                 [[maybe_unused]] bool isReal, Arguments... arguments) {
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  if (isReal) [[likely]] {
    const std::array<long, 3> words{
        (long)arguments...};  // NOLINT(modernize-avoid-c-style-cast): of numbers and pointers
    asm volatile("syscall" : "+a"(number) : "D"(words[0]), "S"(words[1]), "d"(words[2]) : "rcx", "r11", "memory");
    if (number < 0) errno = static_cast<int>(-number);
    return number < 0 ? -1 : static_cast<Result>(number);
  }
#endif
  return entry(arguments...);
}

int getRealUsage(int who, rusage* usage);
int readRealCpuClock(clockid_t clock, timespec* time);

inline ssize_t readInPlace(int fd, void* buffer, size_t size) {
  return callInPlace(SYS_read, systemCalls.read, systemCalls.read == readUncancellable, fd, buffer, size);
}

inline int getUsageInPlace(int who, rusage* usage) {
  return callInPlace(SYS_getrusage, systemCalls.getUsage, systemCalls.getUsage == getRealUsage, who, usage);
}

inline int readCpuClockInPlace(clockid_t clock, timespec* time) {
  return callInPlace(SYS_clock_gettime, systemCalls.readCpuClock, systemCalls.readCpuClock == readRealCpuClock, clock,
                     time);
}

// "ENOSPC: No space left on device"
std::string describeErrno(int error);

}  // namespace framescope::os
