#pragma once

#include <linux/perf_event.h>

#include <memory>
#include <vector>

#include "counters/group.h"

namespace framescope::counters {

// Reads a group of the calling thread without a system call: rdpmc on x64, mrs on arm64.
class UserReader {
 public:
  // False if FRAMESCOPE_USER_READS=never, or if the kernel's setting rules them out.
  static bool isWorthTrying();

  // Null unless the kernel allows it and it proves faster than read(); KVM can make it slower.
  static std::unique_ptr<UserReader> create(const Group& group);

  UserReader() = default;
  UserReader(const UserReader&) = delete;
  UserReader& operator=(const UserReader&) = delete;
  ~UserReader();

  // False if the group is not on the PMU just now. The two times date from when it was last
  // scheduled, so only their difference is current.
  bool read(GroupReading& reading) const;

 private:
  std::vector<perf_event_mmap_page*> pages_;
};

// A counter's register holds only `width` bits of a signed number.
constexpr uint64_t signExtend(uint64_t value, unsigned width) {
  const unsigned spare = 64 - width;
  return static_cast<uint64_t>(static_cast<int64_t>(value << spare) >> spare);
}

}  // namespace framescope::counters
