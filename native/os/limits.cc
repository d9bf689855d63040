#include "os/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "os/file.h"

namespace framescope::os {

size_t perfAllowanceBytes() {
  static const size_t bytes = [] {
    const std::string kilobytes = readLine("/proc/sys/kernel/perf_event_mlock_kb").value_or("516");
    return std::strtoul(kilobytes.c_str(), nullptr, 10) * 1024 * static_cast<size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  }();
  return bytes;
}

size_t lockableBytes() {
  static const size_t bytes = [] {
    rlimit lockable{};
    getrlimit(RLIMIT_MEMLOCK, &lockable);
    return std::min<size_t>(lockable.rlim_cur, size_t{64} << 20U);
  }();
  return bytes;
}

size_t descriptorLimit() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool isAmongLastDescriptors(int fd) {
  constexpr size_t kSpareDescriptors = 16;
  return static_cast<size_t>(fd) + kSpareDescriptors > descriptorLimit();
}

}  // namespace framescope::os
