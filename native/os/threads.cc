#include "os/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "os/clock.h"
#include "os/file.h"

namespace framescope::os {

namespace {

std::string namePath(pid_t tid) { return "/proc/self/task/" + std::to_string(tid) + "/comm"; }

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

pid_t currentTid() { return static_cast<pid_t>(syscall(SYS_gettid)); }

std::optional<std::vector<pid_t>> listThreads() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/task"), closedir);
  if (!folder) return std::nullopt;
  std::vector<pid_t> tids;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is private to this call
  while (const dirent* entry = readdir(folder.get())) {
    const auto tid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (tid > 0) tids.push_back(tid);
  }
  std::ranges::sort(tids);
  return tids;
}

std::optional<uint64_t> threadCpuNs(pid_t tid) {
  // The kernel's encoding of a thread's scheduler clock. pthread_getcpuclockid() computes the same,
  // but needs a pthread_t, which we do not have for a codec's threads.
  constexpr uint32_t kPerThreadSchedulerClock = 6;
  return readClock(static_cast<clockid_t>((~static_cast<uint32_t>(tid) << 3U) | kPerThreadSchedulerClock));
}

uint64_t childrenCpuNs() {
  rusage usage{};
  if (getrusage(RUSAGE_CHILDREN, &usage) != 0) return 0;
  const auto toNs = [](timeval time) { return static_cast<uint64_t>((time.tv_sec * 1'000'000) + time.tv_usec) * 1000; };
  return toNs(usage.ru_utime) + toNs(usage.ru_stime);
}

std::optional<std::string> readOsName(pid_t tid) { return readLine(namePath(tid)); }

bool writeOsName(pid_t tid, const std::string& name) {
  if (tid == currentTid()) return prctl(PR_SET_NAME, name.c_str()) == 0;
  const File file(open(namePath(tid).c_str(), O_WRONLY | O_CLOEXEC));
  return file.isOpen() && write(file.fd(), name.data(), name.size()) >= 0;
}

}  // namespace framescope::os
