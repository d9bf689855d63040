#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"
#include "sinks/earlier_starts.h"
#include "sinks/own_file.h"

namespace framescope::sinks {

// How much of the past a rolling capture keeps.
struct Keeping {
  uint64_t ns = 0;
  uint64_t bytes = 0;
  std::vector<EarlierStart> earlierStarts;
};

// A rolling capture keeps up to one part more than it must, and loses one at a time to its limit on size.
constexpr uint64_t kPartsInTime = 8;
constexpr uint64_t kPartsInSize = 16;

// A capture's place on the disk: one file, or for a rolling capture a row of parts whose oldest are deleted.
class OutputFiles {
 public:
  // Creates the first file, never replacing one. Throws std::system_error.
  OutputFiles(std::string path, const std::optional<Keeping>& keeping, std::string_view firstBytes);

  // Finds a file for the next part, so that the current one is not ended in vain. If there is none, as when the program
  // has dropped its rights or has no descriptor left, the current part goes on.
  bool prepareNextPart(uint64_t nowNs);
  // After a gap a number is left out, so that the part does not seem to follow on.
  [[nodiscard]] uint64_t nextNumber() const {
    return number_ + skippedNumbers_ + (isOpen() && !isStartingOver_ ? 1 : 2);
  }

  // This and beginPart() return why they failed, or nothing. After a failure the file is closed.
  std::string append(std::string_view bytes, uint64_t nowNs);
  // `lateNs` is by how much the calls of the part that ends were late, in all.
  std::string beginPart(std::string_view firstBytes, uint64_t nowNs, uint64_t lateNs);
  void close();

  [[nodiscard]] bool isOpen() const { return file_.isOpen(); }
  [[nodiscard]] const OwnFile& current() const { return parts_.back().file; }
  // 0 unless the capture is rolling.
  [[nodiscard]] uint64_t currentNumber() const { return number_; }
  [[nodiscard]] std::vector<std::string> paths() const;
  // Whether the limit on size has ever cut into the time that was to be kept.
  [[nodiscard]] bool wasCutShort() const { return wasCutShort_; }
  // Why the current part has ever had to start over, if it has.
  [[nodiscard]] const std::string& whyStartedOver() const { return whyStartedOver_; }

 private:
  struct Part {
    OwnFile file;
    uint64_t untilNs = UINT64_MAX;
    uint64_t lateNs = 0;
  };
  using Parts = std::deque<Part>;

  [[nodiscard]] std::string pathOfPart(uint64_t part) const;
  int createNext(uint64_t number);
  int switchToNext(std::string_view firstBytes);
  int startOver(std::string_view firstBytes);
  void makeRoom(uint64_t comingBytes, uint64_t nowNs);
  void discard(const Parts::iterator& part);

  std::string path_;
  bool isRolling_;
  uint64_t keptNs_;
  uint64_t limitBytes_;
  EarlierStarts earlierStarts_;
  os::File file_;
  uint64_t number_;
  uint64_t skippedNumbers_ = 0;  // their names were taken
  os::File next_;
  std::string nextPath_;
  bool isStartingOver_ = false;
  Parts parts_;
  uint64_t allBytes_ = 0;
  bool wasCutShort_ = false;
  std::string whyStartedOver_;
};

}  // namespace framescope::sinks
