#include "os/cpu_quota.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "os/cgroup.h"
#include "os/clock.h"

namespace framescope::os {

namespace {

File openStat(const std::string& folder, const char* name) {
  return File(folder.empty() ? -1 : open((folder + name).c_str(), O_RDONLY | O_CLOEXEC));
}

uint64_t processCpuNs() { return readClock(CLOCK_PROCESS_CPUTIME_ID).value_or(0); }

// Threads may advance a total out of order, so it never goes back.
uint64_t advance(std::atomic<uint64_t>& total, uint64_t to) {
  uint64_t before = total;
  while (before < to && !total.compare_exchange_weak(before, to)) {
  }
  return before < to ? to - before : 0;
}

}  // namespace

CpuQuota::CpuQuota(std::string root) : root_(std::move(root)) { follow(true); }

// Finds the group with the tightest quota, since any ancestor's binds too. Without a quota, the nearest that could get
// one.
CpuQuota::Group CpuQuota::findGroup() const {
  Group tightest;
  for (const std::string& folder : cgroupFolders(membership_, "cpu", root_)) {
    auto limit = readLine(folder + "/cpu.max");
    if (const auto quota = limit ? std::nullopt : readLine(folder + "/cpu.cfs_quota_us"))
      limit = *quota + " " + readLine(folder + "/cpu.cfs_period_us").value_or("");
    if (!limit) continue;
    const auto quotaUs = static_cast<double>(std::strtoll(limit->c_str(), nullptr, 10));
    const auto periodUs = static_cast<double>(std::max<uint64_t>(numberAfter(limit->c_str(), " "), 1));
    const double cores = std::max(quotaUs, 0.0) / periodUs;
    if (tightest.ownFolder.empty()) tightest.ownFolder = folder;
    if (tightest.folder.empty() || (cores > 0 && (tightest.cores == 0 || cores < tightest.cores)))
      tightest = {.ownFolder = tightest.ownFolder, .folder = folder, .cores = cores, .periodNs = 1000 * periodUs};
  }
  return tightest;
}

void CpuQuota::follow(bool isThorough) {
  std::string membership = readLine(root_ + "/proc/self/cgroup").value_or(membership_);
  if (membership == membership_ && !isThorough) return;
  membership_ = std::move(membership);
  Group group = findGroup();
  const std::scoped_lock lock(mutex_);
  if (group.folder != group_.folder || group.ownFolder != group_.ownFolder) {
    stat_ = openStat(group.folder, "/cpu.stat");
    localStat_ = openStat(group.ownFolder, "/cpu.stat.local");
    const Throttling ofGroup = readThrottling(stat_).value_or(Throttling());
    lastPeriods_ = ofGroup.periods;
    lastGroupNs_ = ofGroup.ns;
    lastNs_ = readThrottling(localStat_).value_or(ofGroup).ns;
    refreshedAtNs_ = heldAtNs_ = monotonicNs();
    cpuNsAtHold_ = processCpuNs();
  }
  cores_ = group.cores;
  group_ = std::move(group);
}

std::optional<CpuQuota::Throttling> CpuQuota::readThrottling(const File& stat) {
  std::array<char, 1024> text{};
  if (!stat.isOpen() || pread(stat.fd(), text.data(), text.size() - 1, 0) <= 0) return std::nullopt;
  // Version 1 has nanoseconds, and version 2 microseconds.
  return Throttling{
      .periods = numberAfter(text.data(), "nr_throttled "),
      .ns = numberAfter(text.data(), "throttled_time ") + (1000 * numberAfter(text.data(), "throttled_usec "))};
}

// In a throttled period, each CPU in use either spends the quota or is held. That tells how many there were.
double CpuQuota::cpusHeld(uint64_t heldNs, const Throttling& ofGroup, uint64_t unwatchedNs) {
  const auto periods = static_cast<double>(std::max<uint64_t>(advance(lastPeriods_, ofGroup.periods), 1));
  const auto sinceHoldNs = static_cast<double>(std::max<uint64_t>(advance(heldAtNs_, monotonicNs()), 1));
  const auto ranNs = static_cast<double>(advance(cpuNsAtHold_, processCpuNs()));
  if (advance(lastGroupNs_, ofGroup.ns) > 0 || !localStat_.isOpen())
    return (static_cast<double>(heldNs) / periods / group_.periodNs) + group_.cores;
  // A hidden quota has no figures, so the hold is taken to have begun at most a period ago, and our CPU time stands for
  // the quota.
  const double withinNs = std::min(sinceHoldNs, std::max(static_cast<double>(unwatchedNs), Group().periodNs));
  return (static_cast<double>(heldNs) / withinNs) + (ranNs / sinceHoldNs);
}

// When a hold ends, all threads wake at once, and each needs the new totals. So they read side by side.
void CpuQuota::refresh() {
  const std::shared_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const uint64_t unwatchedNs = advance(refreshedAtNs_, monotonicNs());
  const auto local = readThrottling(localStat_);
  if (local && local->ns <= lastNs_) return;
  const Throttling ofGroup = readThrottling(stat_).value_or(Throttling());
  const uint64_t heldNs = advance(lastNs_, local.value_or(ofGroup).ns);
  if (heldNs == 0) return;
  onAllCpusNs_ += heldNs;
  passedNs_ +=
      static_cast<uint64_t>(static_cast<double>(heldNs) / std::max(1.0, cpusHeld(heldNs, ofGroup, unwatchedNs)));
}

}  // namespace framescope::os
