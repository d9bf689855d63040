#include "os/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "os/clock.h"
#include "os/file.h"
#include "os/processes.h"
#include "os/seccomp.h"

namespace framescope::os {

namespace {

std::string namePath(pid_t tid) { return threadFile("self", tid, "comm"); }

}  // namespace

std::string threadFile(const std::string& process, pid_t tid, const char* name) {
  return "/proc/" + process + "/task/" + std::to_string(tid) + "/" + name;
}

SignalsBlocked::SignalsBlocked() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous_);
}

SignalsBlocked::~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

pid_t currentTid() { return static_cast<pid_t>(syscall(SYS_gettid)); }

std::optional<std::vector<pid_t>> listThreads(const std::string& process) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(("/proc/" + process + "/task").c_str()), closedir);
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

size_t countThreads() {
  // A folder's link count is two more than the number of folders in it.
  struct stat folder{};
  return stat("/proc/self/task", &folder) == 0 ? folder.st_nlink - 2 : 0;
}

bool isRunning(pid_t tid, const std::string& process) {
  const auto stat = readThreadStat(process, tid);
  return stat && stat->isRunning();
}

namespace {

bool moveToCpu(size_t cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  return seccomp::survives({SYS_sched_setaffinity}) && sched_setaffinity(0, sizeof only, &only) == 0;
}

}  // namespace

bool stayOnThisCpu() {
  const int cpu = sched_getcpu();
  return cpu >= 0 && moveToCpu(static_cast<size_t>(cpu));
}

void visitCpusUntil(const std::function<bool()>& visit) {
  const auto tour = [](void* function) -> void* {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return nullptr;
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0;) {
      if (CPU_ISSET(cpu, &allowed) && moveToCpu(cpu) && (*static_cast<std::function<bool()>*>(function))()) break;
    }
    return nullptr;
  };
  std::function<bool()> copy = visit;
  const SignalsBlocked blocked;
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, tour, &copy) == 0) pthread_join(thread, nullptr);
}

clockid_t cpuClockOf(pid_t tid) {
  // The kernel's encoding of a thread's scheduler clock. pthread_getcpuclockid() computes the same,
  // but needs a pthread_t, which we do not have for a codec's threads.
  constexpr uint32_t kPerThreadSchedulerClock = 6;
  return static_cast<clockid_t>((~static_cast<uint32_t>(tid) << 3U) | kPerThreadSchedulerClock);
}

std::optional<uint64_t> threadCpuNs(pid_t tid) {
  timespec time{};
  return readCpuClockInPlace(cpuClockOf(tid), &time) == 0 ? std::optional(toNs(time)) : std::nullopt;
}

std::optional<uint64_t> threadRunQueueNs(const std::string& process, pid_t tid) {
  const std::string stat = readLine(threadFile(process, tid, "schedstat")).value_or("");
  const size_t gap = stat.find(' ');
  if (gap == std::string::npos || stat.starts_with("0 ")) return std::nullopt;
  return std::strtoull(&stat[gap], nullptr, 10);
}

uint64_t childrenCpuNs() {
  rusage usage{};
  if (getrusage(RUSAGE_CHILDREN, &usage) != 0) return 0;
  const uint64_t allNs = toNs(usage.ru_utime) + toNs(usage.ru_stime);
  // The kernel rounds the total and each child's share apart, so a few microseconds may be left of our own children.
  constexpr uint64_t kRoundingNs = 50'000;
  const uint64_t ownNs = seccomp::trialsCpuNs();
  return allNs > ownNs + kRoundingNs ? allNs - ownNs : 0;
}

std::optional<std::string> readOsName(pid_t tid) { return readLine(namePath(tid)); }

bool writeOsName(pid_t tid, const std::string& name) {
  if (tid == currentTid() && seccomp::survives({SYS_prctl})) return prctl(PR_SET_NAME, name.c_str()) == 0;
  const File file(open(namePath(tid).c_str(), O_WRONLY | O_CLOEXEC));
  return file.isOpen() && write(file.fd(), name.data(), name.size()) >= 0;
}

}  // namespace framescope::os
