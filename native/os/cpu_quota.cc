#include "os/cpu_quota.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

namespace framescope::os {

namespace {

struct Membership {
  std::string mount;
  std::string path;
};

// Each line is "number:controllers:path". Version 2 has one without controllers, which version 1's `cpu` overrides.
Membership cpuMembership(const std::string& lines) {
  Membership found{.mount = "/sys/fs/cgroup", .path = ""};
  for (size_t at = 0; at < lines.size();) {
    const size_t end = std::min(lines.find('\n', at), lines.size());
    const std::string line = lines.substr(at, end - at);
    at = end + 1;
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    if (second == std::string::npos) continue;
    if (std::string(",").append(line, first, second - first).append(",").find(",cpu,") != std::string::npos)
      return {.mount = "/sys/fs/cgroup/cpu", .path = line.substr(second + 1)};
    if (first == second) found.path = line.substr(second + 1);
  }
  return found;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

uint64_t numberAfter(const char* text, const char* label) {
  const char* found = std::strstr(text, label);
  return found == nullptr ? 0 : std::strtoull(found + std::strlen(label), nullptr, 10);
}

}  // namespace

CpuQuota::CpuQuota(std::string root) : root_(std::move(root)) { follow(true); }

// The quota of any ancestor binds too, so the tightest is taken. Without one, it is the nearest that could get one.
CpuQuota::Group CpuQuota::findGroup() const {
  auto [mount, path] = cpuMembership(membership_);
  mount.insert(0, root_);
  // A container may mount only the lower part of its group's path.
  while (!path.empty() && !exists(mount + path + "/cgroup.procs")) path.erase(0, path.find('/', 1));
  Group tightest;
  for (bool isTop = false; !isTop; path.erase(isTop ? 0 : path.rfind('/'))) {
    isTop = path.size() <= 1;
    const std::string folder = mount + (isTop ? "" : path);
    auto limit = readLine(folder + "/cpu.max");
    if (const auto quota = limit ? std::nullopt : readLine(folder + "/cpu.cfs_quota_us"))
      limit = *quota + " " + readLine(folder + "/cpu.cfs_period_us").value_or("");
    if (!limit) continue;
    const auto quotaUs = static_cast<double>(std::strtoll(limit->c_str(), nullptr, 10));
    const auto periodUs = static_cast<double>(std::max<uint64_t>(numberAfter(limit->c_str(), " "), 1));
    const double cores = std::max(quotaUs, 0.0) / periodUs;
    if (tightest.folder.empty() || (cores > 0 && (tightest.cores == 0 || cores < tightest.cores)))
      tightest = {.folder = folder, .cores = cores, .periodNs = 1000 * periodUs};
  }
  return tightest;
}

void CpuQuota::follow(bool isThorough) {
  std::string membership = readLine(root_ + "/proc/self/cgroup").value_or(membership_);
  if (membership == membership_ && !isThorough) return;
  membership_ = std::move(membership);
  Group group = findGroup();
  const std::scoped_lock lock(mutex_);
  if (group.folder != group_.folder) {
    stat_ = File(group.folder.empty() ? -1 : open((group.folder + "/cpu.stat").c_str(), O_RDONLY | O_CLOEXEC));
    const Throttling now = readThrottling();
    lastPeriods_ = now.periods;
    lastNs_ = now.ns;
  }
  cores_ = group.cores;
  group_ = std::move(group);
}

CpuQuota::Throttling CpuQuota::readThrottling() const {
  std::array<char, 1024> text{};
  if (!stat_.isOpen() || pread(stat_.fd(), text.data(), text.size() - 1, 0) < 0) return {};
  // Version 1 has nanoseconds, and version 2 microseconds.
  return {.periods = numberAfter(text.data(), "nr_throttled "),
          .ns = numberAfter(text.data(), "throttled_time ") + (1000 * numberAfter(text.data(), "throttled_usec "))};
}

// When a hold ends, all threads wake at once, and each needs the new totals. So they read side by side.
void CpuQuota::refresh() {
  const std::shared_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const Throttling now = readThrottling();
  uint64_t beforeNs = lastNs_;
  while (beforeNs < now.ns && !lastNs_.compare_exchange_weak(beforeNs, now.ns)) {
  }
  if (beforeNs >= now.ns) return;
  const uint64_t heldNs = now.ns - beforeNs;
  // In a throttled period, each CPU in use either spends the quota or is held. That tells how many there were.
  const auto periods =
      std::max(1.0, static_cast<double>(now.periods) - static_cast<double>(lastPeriods_.exchange(now.periods)));
  const double cpus = std::max(1.0, (static_cast<double>(heldNs) / periods / group_.periodNs) + group_.cores);
  onAllCpusNs_ += heldNs;
  passedNs_ += static_cast<uint64_t>(static_cast<double>(heldNs) / cpus);
}

}  // namespace framescope::os
