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
#include <cstring>
#include <memory>

#include "os/clock.h"
#include "os/file.h"
#include "os/seccomp.h"

namespace framescope::os {

namespace {

std::string threadFile(const std::string& process, pid_t tid, const char* name) {
  return "/proc/" + process + "/task/" + std::to_string(tid) + "/" + name;
}

std::string namePath(pid_t tid) { return threadFile("self", tid, "comm"); }

}  // namespace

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
  // A folder has a link for each folder in it, and two of its own.
  struct stat folder{};
  return stat("/proc/self/task", &folder) == 0 ? folder.st_nlink - 2 : 0;
}

bool isRunning(pid_t tid, const std::string& process) {
  // The state follows the name, which is in parentheses and may hold any character.
  const std::string line = readLine(threadFile(process, tid, "stat")).value_or("");
  const size_t nameEnd = line.rfind(") ");
  return nameEnd != std::string::npos && (line[nameEnd + 2] == 'R' || line[nameEnd + 2] == 'D');
}

bool isProcessRunning(pid_t pid) {
  for (std::vector<pid_t> waiting{pid}; !waiting.empty();) {
    const pid_t next = waiting.back();
    const std::string process = std::to_string(next);
    waiting.pop_back();
    for (const pid_t tid : listThreads(process).value_or(std::vector<pid_t>())) {
      if (isRunning(tid, process)) return true;
    }
    // A shell or a launcher starts its children from its main thread.
    const std::string children = readLine(threadFile(process, next, "children")).value_or("");
    for (size_t at = 0, end = 0; (end = children.find(' ', at)) != std::string::npos; at = end + 1)
      waiting.push_back(static_cast<pid_t>(std::strtol(&children[at], nullptr, 10)));
  }
  return false;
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

std::optional<ProcessCpu> processCpu(pid_t pid) {
  const std::string line = readLine("/proc/" + std::to_string(pid) + "/stat").value_or("");
  const size_t nameEnd = line.rfind(") ");
  clockid_t clock{};
  if (nameEnd == std::string::npos || clock_getcpuclockid(pid, &clock) != 0) return std::nullopt;
  const auto ownNs = readClock(clock);
  if (!ownNs) return std::nullopt;
  // The state is the third field, and the children's user and system ticks are the 16th and 17th.
  const char* field = &line[nameEnd + 2];
  const bool hasEnded = *field == 'Z';
  for (int number = 3; number < 16 && field != nullptr; ++number) field = std::strchr(field + 1, ' ');
  if (field == nullptr) return std::nullopt;
  char* next = nullptr;
  const uint64_t userTicks = std::strtoull(field, &next, 10);
  const uint64_t ticks = userTicks + std::strtoull(next, nullptr, 10);
  const auto tickNs = static_cast<uint64_t>(1'000'000'000 / sysconf(_SC_CLK_TCK));
  return ProcessCpu{.ns = *ownNs + (ticks * tickNs), .hasEnded = hasEnded};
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
