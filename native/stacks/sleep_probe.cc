#include "stacks/sleep_probe.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <string>

#include "os/threads.h"

namespace framescope::stacks {

namespace {

bool isEpoll(uint64_t number) {
  constexpr uint64_t kEpollPwait2 = 441;
#ifdef SYS_epoll_wait
  if (number == SYS_epoll_wait) return true;
#endif
  return number == SYS_epoll_pwait || number == kEpollPwait2;
}

os::File openSyscallFile(pid_t tid) {
  return os::File(open(os::threadFile("self", tid, "syscall").c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

SleepProbe::SleepProbe(pid_t tid) : tid_(tid), file_(openSyscallFile(tid)), error_(file_.isOpen() ? 0 : errno) {
  if (tid != getpid()) file_ = os::File();
}

// The line is "running", or the call's number, its six arguments, sp and pc. In a page fault it is -1, sp and pc.
std::optional<SleepProbe::Sleep> SleepProbe::look() const {
  std::array<char, 256> line{};
  const os::File forNow = file_.isOpen() || !isAvailable() ? os::File() : openSyscallFile(tid_);
  if (os::systemCalls.readAt((file_.isOpen() ? file_ : forNow).fd(), line.data(), line.size() - 1, 0) <= 0)
    return std::nullopt;
  std::array<uint64_t, 9> numbers{};
  size_t count = 0;
  char* end = nullptr;
  for (const char* at = line.data(); count < numbers.size(); at = end, ++count) {
    numbers.at(count) = std::strtoull(at, &end, 0);
    if (end == at) break;
  }
  if (count < 3 || numbers.at(count - 1) == 0) return std::nullopt;
  return Sleep{.sp = numbers.at(count - 2),
               .pc = numbers.at(count - 1),
               .polledFd = isEpoll(numbers[0]) ? std::optional(static_cast<int>(numbers[1])) : std::nullopt,
               .cpuNs = os::threadCpuNs(tid_).value_or(0)};
}

}  // namespace framescope::stacks
