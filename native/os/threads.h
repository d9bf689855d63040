#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace framescope::os {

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
