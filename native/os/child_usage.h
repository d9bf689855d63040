#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

// What a child process has used, with all the children that it waited for.
//
// The kernel tells this only to whoever waits for the child, and libuv waits without asking. But libuv does so only
// after a SIGCHLD. So a handler in front of libuv's looks first, with a wait that leaves the child in place.
namespace framescope::os::child_usage {

struct Usage {
  uint64_t cpuNs = 0;
  uint64_t peakBytes = 0;  // of the largest process
};

// Call it once libuv has started the child, and before the event loop turns.
void watch(pid_t child);

// Ends the watch. Nothing if the child has not ended, or libuv was quicker after all.
std::optional<Usage> take(pid_t child);

}  // namespace framescope::os::child_usage
