#include "os/system_calls.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "os/seccomp.h"

namespace framescope::os {

namespace {

int openEvent(const perf_event_attr& attributes, pid_t tid, int groupFd) {
  constexpr int kAnyCpu = -1;
  if (!seccomp::survives({SYS_perf_event_open})) return -1;
  return static_cast<int>(syscall(SYS_perf_event_open, &attributes, tid, kAnyCpu, groupFd, PERF_FLAG_FD_CLOEXEC));
}

int enableGroup(int leaderFd) { return ioctl(leaderFd, PERF_EVENT_IOC_ENABLE, 0); }

int refreshEvent(int fd, int overflows) { return ioctl(fd, PERF_EVENT_IOC_REFRESH, overflows); }

ssize_t readAtOffset(int fd, void* buffer, size_t size, off_t offset) {
  return syscall(SYS_pread64, fd, buffer, size, offset);
}

void* mapEvent(int fd, size_t bytes) { return mmap(nullptr, bytes, PROT_READ, MAP_SHARED, fd, 0); }

}  // namespace

ssize_t readUncancellable(int fd, void* buffer, size_t size) { return syscall(SYS_read, fd, buffer, size); }

int getRealUsage(int who, rusage* usage) { return getrusage(who, usage); }

int readRealCpuClock(clockid_t clock, timespec* time) { return clock_gettime(clock, time); }

constinit SystemCalls systemCalls{.perfEventOpen = openEvent,
                                  .read = readUncancellable,
                                  .readAt = readAtOffset,
                                  .write = ::write,
                                  .enableGroup = enableGroup,
                                  .refreshEvent = refreshEvent,
                                  .mapEvent = mapEvent,
                                  .getUsage = getRealUsage,
                                  .readCpuClock = readRealCpuClock,
                                  .close = ::close};

std::string describeErrno(int error) {
  static constexpr auto kNames = std::to_array<std::pair<int, const char*>>({{EACCES, "EACCES"},
                                                                             {EBUSY, "EBUSY"},
                                                                             {EDQUOT, "EDQUOT"},
                                                                             {EEXIST, "EEXIST"},
                                                                             {EFBIG, "EFBIG"},
                                                                             {EINVAL, "EINVAL"},
                                                                             {EIO, "EIO"},
                                                                             {EMFILE, "EMFILE"},
                                                                             {ENFILE, "ENFILE"},
                                                                             {ENODEV, "ENODEV"},
                                                                             {ENOENT, "ENOENT"},
                                                                             {ENOMEM, "ENOMEM"},
                                                                             {ENOSPC, "ENOSPC"},
                                                                             {ENOSYS, "ENOSYS"},
                                                                             {EPERM, "EPERM"},
                                                                             {EOPNOTSUPP, "EOPNOTSUPP"},
                                                                             {EROFS, "EROFS"}});
  std::string name = "errno " + std::to_string(error);
  for (const auto& [number, known] : kNames) {
    if (number == error) name = known;
  }
  return name + ": " + std::generic_category().message(error);
}

}  // namespace framescope::os
