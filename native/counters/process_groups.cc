#include "counters/process_groups.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "os/threads.h"

namespace framescope::counters {

namespace {

OpenedGroups failure(int error) { return {.groups = {}, .error = error}; }

OpenedGroups openOnEach(const PlannedGroup& planned, const std::vector<pid_t>& tids, pid_t ownTid, bool threadsOnly) {
  OpenedGroups all;
  for (const pid_t tid : tids) {
    if (tid == ownTid) continue;
    OpenedGroups one = openOnThread(planned, {.tid = tid, .inherit = true, .inheritThreadsOnly = threadsOnly});
    if (one.error == ESRCH) continue;  // it has just ended
    if (one.error != 0) return one;
    for (Group& group : one.groups) all.groups.push_back(std::move(group));
  }
  return all;
}

}  // namespace

OpenedGroups openOnThread(const PlannedGroup& planned, const GroupOptions& options) {
  OpenedGroups opened;
  for (const auto& members : planned.byCore) {
    const int error = opened.groups.emplace_back(members.counters, options).error();
    if (error != 0) return failure(error);
  }
  return opened;
}

OpenedGroups openOnProcess(const PlannedGroup& planned, pid_t ownTid) {
  const bool threadsOnly = openOnThread(planned, {.inherit = true, .inheritThreadsOnly = true}).error != EINVAL;
  // A thread born while we open may or may not have inherited the group, and nothing tells which.
  // Opening it too could count it twice, so we start again until no thread is born meanwhile.
  constexpr int kTries = 20;
  for (int tried = 1;; ++tried) {
    const auto before = os::listThreads();
    if (!before) return failure(errno);
    OpenedGroups opened = openOnEach(planned, *before, ownTid, threadsOnly);
    const auto after = os::listThreads();
    const bool settled = after && std::ranges::includes(*before, *after);
    if (!settled && tried < kTries) continue;
    if (!threadsOnly) opened.approximate = "before Linux 5.13, process-wide counts include child processes";
    if (!settled) opened.approximate = "threads kept starting while the counters were opened, and some may be left out";
    return opened;
  }
}

}  // namespace framescope::counters
