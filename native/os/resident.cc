#include "os/resident.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "os/file.h"
#include "os/growth.h"
#include "os/seccomp.h"

namespace framescope::os {

std::optional<Footprint> readFootprint() {
  auto line = readLine("/proc/self/statm");
  if (!line) return std::nullopt;
  char* rest = line->data();
  const auto nextBytes = [&rest] { return std::strtoull(rest, &rest, 10) * static_cast<uint64_t>(getpagesize()); };
  Footprint footprint{.reserved = nextBytes(), .resident = nextBytes()};
  footprint.anonymous = growth(nextBytes(), footprint.resident);
  return footprint;
}

uint64_t readPeakBytes() {
  rusage usage{};
  return getrusage(RUSAGE_SELF, &usage) == 0 ? static_cast<uint64_t>(usage.ru_maxrss) * 1024 : 0;
}

uint64_t readPeakBytes(pid_t pid) {
  return 1024 * numberAfter(readWhole(("/proc/" + std::to_string(pid) + "/status").c_str()).c_str(), "\nVmHWM:");
}

std::optional<uint64_t> residentBytesIn(uint64_t start, uint64_t end) {
  if (!seccomp::survives({SYS_mincore})) return std::nullopt;
  const auto pageBytes = static_cast<uint64_t>(getpagesize());
  // Each mincore() call holds up the program's own mmap(), so the range is asked for in pieces.
  std::array<uint8_t, 4096> states{};
  uint64_t resident = 0;
  for (uint64_t page = (start + pageBytes - 1) / pageBytes; page < end / pageBytes; page += states.size()) {
    const uint64_t pages = std::min<uint64_t>(states.size(), (end / pageBytes) - page);
    if (syscall(SYS_mincore, page * pageBytes, pages * pageBytes, states.data()) != 0) return std::nullopt;
    for (size_t index = 0; index < pages; ++index) resident += states[index] & 1U;
  }
  return resident * pageBytes;
}

uint64_t readOwnSharedBytes() {
  // A line is `START-END rw-s OFFSET DEVICE INODE PATH`. smaps has the sizes too, but walks every page of the process.
  const std::string maps = readWhole("/proc/self/maps");
  uint64_t bytes = 0;
  for (size_t at = 0, end = 0; (end = maps.find('\n', at)) != std::string::npos; at = end + 1) {
    char* rest = nullptr;
    const uint64_t first = std::strtoull(&maps[at], &rest, 16);
    const uint64_t last = std::strtoull(rest + 1, &rest, 16);
    const std::string_view line(rest, &maps[end]);
    if (line.ends_with("[perf_event]")) bytes += last - first;
    if (line.find("/framescope-box-") != std::string::npos || line.find("/memfd:framescope") != std::string::npos)
      bytes += residentBytesIn(first, last).value_or(0);
  }
  return bytes;
}

}  // namespace framescope::os
