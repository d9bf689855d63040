#pragma once

#include <cstddef>

namespace framescope::os {

// The kernel lets each user lock this much memory for perf, and charges any more to RLIMIT_MEMLOCK.
size_t perfAllowanceBytes();
// RLIMIT_MEMLOCK, up to 64 MiB.
size_t lockableBytes();

size_t descriptorLimit();
// The last few descriptors are left to the program.
bool isAmongLastDescriptors(int fd);

}  // namespace framescope::os
