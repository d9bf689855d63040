#pragma once

#include <sys/syscall.h>

#include <cstdint>
#include <initializer_list>

// A seccomp filter may kill the process at a call that it refuses, as systemd's does by default. So each call that a
// plain Node program does not make is first tried in a child process.
namespace framescope::os::seccomp {

// Whether the process survives these calls, which seccomp.cc must list. If not, errno is EPERM. They may still fail.
bool survives(std::initializer_list<long> calls);

// The CPU time of the children that tried them. The kernel counts it with that of the program's own children.
uint64_t trialsCpuNs();

}  // namespace framescope::os::seccomp
