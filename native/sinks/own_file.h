#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <string>
#include <utility>

namespace framescope::sinks {

// A file that a capture wrote, as it was last seen.
struct OwnFile {
  std::string path;
  dev_t device = 0;
  ino_t inode = 0;
  uint64_t bytes = 0;

  static OwnFile of(std::string path, const struct stat& status) {
    return {.path = std::move(path),
            .device = status.st_dev,
            .inode = status.st_ino,
            .bytes = static_cast<uint64_t>(status.st_size)};
  }

  // Someone may have moved it away, and put a file of their own in its place.
  [[nodiscard]] bool isUnchanged() const {
    struct stat status{};
    return lstat(path.c_str(), &status) == 0 && status.st_dev == device && status.st_ino == inode &&
           std::cmp_equal(status.st_size, bytes);
  }

  // False if it still takes its room, because we may not delete it.
  [[nodiscard]] bool remove() const { return !isUnchanged() || unlink(path.c_str()) == 0; }
};

}  // namespace framescope::sinks
