#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

// How idle the CPUs are that this process may use.
namespace framescope::os {

// The numbers of the CPUs in the main thread's affinity, in ascending order. Empty if that is refused.
std::vector<unsigned> allowedCpus();

struct CpuTimes {
  uint64_t idleTicks = 0;
  uint64_t allTicks = 0;
  unsigned machineCpus = 0;  // also those that are not allowed
};

// Sums those CPUs' rows in the text of /proc/stat. Empty if one is missing, as where a container numbers them anew.
std::optional<CpuTimes> sumCpuRows(std::string_view stat, const std::vector<unsigned>& cpus);

}  // namespace framescope::os
