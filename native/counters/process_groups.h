#pragma once

#include <sys/types.h>

#include <vector>

#include "counters/group.h"
#include "counters/plan.h"

namespace framescope::counters {

struct OpenedGroups {
  // For each thread in turn, one group for each kind of core.
  std::vector<Group> groups;
  int error = 0;
  const char* approximate = nullptr;
};

OpenedGroups openOnThread(const PlannedGroup& planned, const GroupOptions& options);

// Opens the group on every thread but `ownTid`. Threads born later inherit it from their creator,
// and the kernel keeps the counts of those that end.
OpenedGroups openOnProcess(const PlannedGroup& planned, pid_t ownTid);

}  // namespace framescope::counters
