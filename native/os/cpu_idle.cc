#include "os/cpu_idle.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace framescope::os {

std::vector<unsigned> allowedCpus() {
  cpu_set_t allowed;
  std::vector<unsigned> cpus;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0) return cpus;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

std::optional<CpuTimes> sumCpuRows(std::string_view stat, const std::vector<unsigned>& cpus) {
  // The columns are user, nice, system, idle, iowait, irq, softirq and steal. The later ones repeat parts of these.
  constexpr unsigned kColumns = 8;
  constexpr unsigned kIdle = 3;
  constexpr unsigned kIoWait = 4;
  constexpr std::string_view kRow = "\ncpu";
  const char* const end = stat.data() + stat.size();
  CpuTimes times;
  size_t found = 0;
  for (size_t row = stat.find(kRow); row != std::string_view::npos; row = stat.find(kRow, row + 1)) {
    unsigned cpu = 0;
    auto read = std::from_chars(stat.data() + row + kRow.size(), end, cpu);
    ++times.machineCpus;
    if (read.ec != std::errc() || !std::ranges::binary_search(cpus, cpu)) continue;
    ++found;
    for (unsigned column = 0; column < kColumns; ++column) {
      uint64_t ticks = 0;
      if (read.ptr == end) return std::nullopt;
      read = std::from_chars(read.ptr + 1, end, ticks);
      if (read.ec != std::errc()) return std::nullopt;
      times.allTicks += ticks;
      if (column == kIdle || column == kIoWait) times.idleTicks += ticks;
    }
  }
  return found > 0 && found == cpus.size() ? std::optional(times) : std::nullopt;
}

}  // namespace framescope::os
