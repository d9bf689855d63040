#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace framescope::os {

// Profiles leave out the samples of threads with this name.
constexpr const char* kOwnThreadName = "framescope";

// A thread that is started while this lives has every signal blocked, so the program's never land on it.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

pid_t currentTid();

// The path of one of a thread's files under /proc. `process` is an id, or `self`.
std::string threadFile(const std::string& process, pid_t tid, const char* name);

// A process's threads in ascending order, or nothing if /proc cannot be read.
std::optional<std::vector<pid_t>> listThreads(const std::string& process = "self");

// Far cheaper than listing them. 0 if /proc cannot be read.
size_t countThreads();

// Whether a thread is on a CPU, ready for one, or waiting for a disk.
bool isRunning(pid_t tid, const std::string& process = "self");

// Keeps this thread, and what it starts from now on, on the CPU that it is on. False if that is refused.
bool stayOnThisCpu();

// Calls `visit` on each CPU that this thread may use, from the last, until it returns true. Another thread
// makes the calls, so that this one stays where it is.
void visitCpusUntil(const std::function<bool()>& visit);

clockid_t cpuClockOf(pid_t tid);
// Empty once the thread has ended.
std::optional<uint64_t> threadCpuNs(pid_t tid);

// How long it has been ready to run and has not, because a rival or a quota held it. Empty where that is not counted.
std::optional<uint64_t> threadRunQueueNs(const std::string& process, pid_t tid);

// The CPU time of the child processes that have ended and been waited for.
uint64_t childrenCpuNs();

std::optional<std::string> readOsName(pid_t tid);
bool writeOsName(pid_t tid, const std::string& name);

}  // namespace framescope::os
