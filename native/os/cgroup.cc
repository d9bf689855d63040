#include "os/cgroup.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "os/file.h"

namespace framescope::os {

namespace {

struct Membership {
  std::string mount;
  std::string path;
};

// Each line is "number:controllers:path". Version 2 has one without controllers, which one of version 1 overrides.
Membership membershipIn(const std::string& lines, const std::string& controller) {
  Membership found{.mount = "/sys/fs/cgroup", .path = ""};
  const std::string listed = "," + controller + ",";
  for (size_t at = 0; at < lines.size();) {
    const size_t end = std::min(lines.find('\n', at), lines.size());
    const std::string line = lines.substr(at, end - at);
    at = end + 1;
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    if (second == std::string::npos) continue;
    if (std::string(",").append(line, first, second - first).append(",").find(listed) != std::string::npos)
      return {.mount = "/sys/fs/cgroup/" + controller, .path = line.substr(second + 1)};
    if (first == second) found.path = line.substr(second + 1);
  }
  return found;
}

}  // namespace

std::vector<std::string> cgroupFolders(const std::string& membership, const std::string& controller,
                                       const std::string& root) {
  auto [mount, path] = membershipIn(membership, controller);
  mount.insert(0, root);
  // A container may mount only the lower part of its group's path.
  while (!path.empty() && access((mount + path + "/cgroup.procs").c_str(), F_OK) != 0) path.erase(0, path.find('/', 1));
  std::vector<std::string> folders;
  for (; path.size() > 1; path.erase(path.rfind('/'))) folders.push_back(mount + path);
  folders.push_back(mount);
  return folders;
}

std::optional<MemoryLimit> readMemoryLimit(const std::string& root) {
  // Without a limit, version 2 says `max`, and version 1 gives a number larger than this.
  uint64_t tightest = uint64_t{1} << 60U;
  std::string limited;
  for (const std::string& folder : cgroupFolders(readLine(root + "/proc/self/cgroup").value_or(""), "memory", root)) {
    auto text = readLine(folder + "/memory.max");
    if (!text) text = readLine(folder + "/memory.limit_in_bytes");
    const uint64_t bytes = std::strtoull(text.value_or("").c_str(), nullptr, 10);
    if (bytes == 0 || bytes >= tightest) continue;
    tightest = bytes;
    limited = folder;
  }
  if (limited.empty()) return std::nullopt;
  const std::string stat = "\n" + readWhole((limited + "/memory.stat").c_str());
  const uint64_t ofVersion2 = numberAfter(stat.c_str(), "\nanon ") + numberAfter(stat.c_str(), "\nshmem ");
  const uint64_t ofVersion1 = numberAfter(stat.c_str(), "\ntotal_rss ") + numberAfter(stat.c_str(), "\ntotal_shmem ");
  return MemoryLimit{.bytes = tightest, .usedBytes = std::max(ofVersion1, ofVersion2)};
}

}  // namespace framescope::os
