#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace framescope::os {

// The folders of a process's cgroup and of its ancestors, from the inside out, in either version of cgroups.
// `membership` is the text of its /proc/PID/cgroup, and `root` stands before each path.
std::vector<std::string> cgroupFolders(const std::string& membership, const std::string& controller,
                                       const std::string& root = "");

struct MemoryLimit {
  uint64_t bytes;
  // What all processes under it hold that the kernel cannot take back, which leaves out cached files.
  uint64_t usedBytes;
};

// The tightest limit on this process's cgroup or an ancestor, if one can be seen.
std::optional<MemoryLimit> readMemoryLimit(const std::string& root = "");

}  // namespace framescope::os
