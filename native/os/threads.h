#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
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

// This process's threads in ascending order, or nothing if /proc cannot be read.
std::optional<std::vector<pid_t>> listThreads();

// Empty once the thread has ended.
std::optional<uint64_t> threadCpuNs(pid_t tid);

// Of the child processes that have ended and been waited for.
uint64_t childrenCpuNs();

std::optional<std::string> readOsName(pid_t tid);
bool writeOsName(pid_t tid, const std::string& name);

}  // namespace framescope::os
