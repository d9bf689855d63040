#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

// What the kernel tells of a process's memory, in bytes.
namespace framescope::os {

struct Footprint {
  uint64_t reserved = 0;
  uint64_t resident = 0;
  uint64_t anonymous = 0;  // the part of `resident` that is neither a file's nor shared
};

std::optional<Footprint> readFootprint();

// The most that this process ever had resident. It may be that of the program which it was before its exec.
uint64_t readPeakBytes();
// The peak of another process since its last exec. 0 if it is gone.
uint64_t readPeakBytes(pid_t pid);

// Counts only the whole pages in this range. Nothing if the range is not mapped, or the kernel may not be asked.
std::optional<uint64_t> residentBytesIn(uint64_t start, uint64_t end);

// What framescope shares with the kernel: its rings, its black boxes and its copies of stacks.
uint64_t readOwnSharedBytes();

}  // namespace framescope::os
