#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace framescope::sinks {

// How much of the past a rolling capture keeps.
struct Keeping {
  uint64_t ns = 0;
  uint64_t bytes = 0;
};

// A capture's place on the disk: one file, or for a rolling capture a row of parts whose oldest are deleted.
class OutputFiles {
 public:
  // Creates the first file, never replacing one. Throws std::system_error.
  OutputFiles(std::string path, std::optional<Keeping> keeping, std::string_view firstBytes);

  // These two return why they failed, or nothing. The file is closed by then.
  std::string append(std::string_view bytes, uint64_t nowNs);
  // `lateNs` is by how much the calls of the part that ends were late, in all.
  std::string beginPart(uint64_t number, std::string_view firstBytes, uint64_t nowNs, uint64_t lateNs);
  void close() { file_ = os::File(); }

  [[nodiscard]] bool isOpen() const { return file_.isOpen(); }
  [[nodiscard]] const std::string& currentPath() const { return parts_.back().path; }
  [[nodiscard]] uint64_t currentBytes() const { return parts_.back().bytes; }
  [[nodiscard]] std::vector<std::string> paths() const;
  // Whether the limit on size has ever cut into the time that was to be kept.
  [[nodiscard]] bool wasCutShort() const { return wasCutShort_; }

 private:
  struct Part {
    std::string path;
    dev_t device = 0;
    ino_t inode = 0;
    uint64_t bytes = 0;
    uint64_t untilNs = UINT64_MAX;
    uint64_t lateNs = 0;
  };
  using Parts = std::deque<Part>;

  [[nodiscard]] std::string pathOfPart(uint64_t part) const;
  int create(const std::string& path, std::string_view firstBytes);
  void makeRoom(const Keeping& keeping, uint64_t comingBytes, uint64_t nowNs);
  void discard(const Parts::iterator& part);

  std::string path_;
  std::optional<Keeping> keeping_;
  os::File file_;
  Parts parts_;
  uint64_t allBytes_ = 0;
  bool wasCutShort_ = false;
};

}  // namespace framescope::sinks
