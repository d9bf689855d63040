#include "os/processes.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <ctime>

#include "os/clock.h"
#include "os/file.h"
#include "os/threads.h"

namespace framescope::os {

namespace {

std::optional<TaskStat> readStat(const std::string& path) {
  // The name is in parentheses, and may hold any character. The state follows it, and then numbers.
  const std::string line = readLine(path).value_or("");
  const size_t nameStart = line.find('(');
  const size_t nameEnd = line.rfind(") ");
  if (nameEnd == std::string::npos || nameStart > nameEnd || line.size() < nameEnd + 3) return std::nullopt;
  // By the numbers that proc(5) gives them.
  std::array<uint64_t, 48> fields{};
  const char* at = &line[nameEnd + 3];
  for (size_t number = 4; number < fields.size(); ++number) {
    char* next = nullptr;
    fields.at(number) = std::strtoull(at, &next, 10);
    at = next;
  }
  const auto tickNs = static_cast<uint64_t>(1'000'000'000 / sysconf(_SC_CLK_TCK));
  return TaskStat{.name = line.substr(nameStart + 1, nameEnd - nameStart - 1),
                  .state = line[nameEnd + 2],
                  .userNs = fields[14] * tickNs,
                  .kernelNs = fields[15] * tickNs,
                  .childrenNs = (fields[16] + fields[17]) * tickNs,
                  .threads = fields[20],
                  .startTicks = fields[22],
                  .stackStart = fields[28],
                  .firstBreak = fields[47]};
}

// Visits the threads of a process and of its descendants, until `visit` returns true.
template <typename Visitor>
bool anyThreadBelow(pid_t pid, const Visitor& visit) {
  for (std::vector waiting{pid}; !waiting.empty();) {
    const pid_t next = waiting.back();
    const std::string process = std::to_string(next);
    waiting.pop_back();
    for (const pid_t tid : listThreads(process).value_or(std::vector<pid_t>())) {
      if (visit(process, tid)) return true;
    }
    // A shell or a launcher starts its children from its main thread.
    for (const pid_t child : childrenOf(process, next)) waiting.push_back(child);
  }
  return false;
}

}  // namespace

std::optional<TaskStat> readProcessStat(pid_t pid) { return readStat("/proc/" + std::to_string(pid) + "/stat"); }

std::optional<TaskStat> readThreadStat(const std::string& process, pid_t tid) {
  return readStat(threadFile(process, tid, "stat"));
}

std::vector<pid_t> childrenOf(const std::string& process, pid_t tid) {
  const std::string list = readLine(threadFile(process, tid, "children")).value_or("");
  std::vector<pid_t> children;
  for (size_t at = 0, end = 0; (end = list.find(' ', at)) != std::string::npos; at = end + 1)
    children.push_back(static_cast<pid_t>(std::strtol(&list[at], nullptr, 10)));
  return children;
}

std::string readProcessLink(const std::string& process, const char* link) {
  std::string target(PATH_MAX, '\0');
  const ssize_t size = readlink(("/proc/" + process + "/" + link).c_str(), target.data(), target.size());
  return target.substr(0, static_cast<size_t>(std::max<ssize_t>(size, 0)));
}

bool isProcessRunning(pid_t pid) {
  return anyThreadBelow(pid, [](const std::string& process, pid_t tid) { return isRunning(tid, process); });
}

std::optional<bool> sleepsInWrite(pid_t pid, int descriptor) {
  constexpr std::array<long, 4> kWrites{SYS_write, SYS_writev, SYS_sendto, SYS_sendmsg};
  bool isSeen = false;
  const bool isFound = anyThreadBelow(pid, [&](const std::string& process, pid_t tid) {
    // It is the call's number, and then its arguments in hexadecimal.
    const std::string call = readLine(threadFile(process, tid, "syscall")).value_or("");
    isSeen |= !call.empty();
    char* arguments = nullptr;
    if (std::ranges::count(kWrites, std::strtol(call.c_str(), &arguments, 10)) == 0) return false;
    const auto fileOf = [&](long fd) { return readProcessLink(process, ("fd/" + std::to_string(fd)).c_str()); };
    const std::string written = fileOf(std::strtol(arguments, nullptr, 16));
    return !written.empty() && written == fileOf(descriptor);
  });
  return isSeen ? std::optional(isFound) : std::nullopt;
}

std::optional<ProcessCpu> processCpu(pid_t pid) {
  const auto stat = readProcessStat(pid);
  clockid_t clock{};
  if (!stat || clock_getcpuclockid(pid, &clock) != 0) return std::nullopt;
  const auto ownNs = readClock(clock);
  if (!ownNs) return std::nullopt;
  return ProcessCpu{.ns = *ownNs + stat->childrenNs, .hasEnded = stat->hasEnded()};
}

}  // namespace framescope::os
