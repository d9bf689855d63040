#pragma once

#include <cstdint>
#include <ctime>
#include <list>
#include <string>
#include <vector>

#include "sinks/own_file.h"

namespace framescope::sinks {

// What an earlier start of the program left under a rolling capture's name.
struct EarlierStart {
  std::vector<std::string> parts;  // oldest first
  bool mayStillRun = false;        // it ran in another container, or on another machine
};

// Earlier starts' parts count towards the capture's limit on size, and are deleted first. Only the last parts of the
// latest starts, which show how they ended, outlast the capture's own oldest parts.
class EarlierStarts {
 public:
  // `starts` come oldest first.
  EarlierStarts(const std::vector<EarlierStart>& starts, uint64_t limitBytes);

  // Deletes parts, oldest first, until they take at most `mostBytes` or only endings are left. Returns what they take.
  uint64_t shrinkTo(uint64_t mostBytes);

 private:
  struct Start {
    std::vector<OwnFile> parts;
    time_t lastWrittenAt = 0;
    bool mayStillRun = false;
    size_t endingParts = 0;  // so many of its last parts stay
  };

  void settleDoubts();
  void chooseEndings();
  void removeParts(Start& start, uint64_t mostBytes);

  std::list<Start> starts_;
  uint64_t limitBytes_;
  // Of the starts that have ended.
  uint64_t bytes_ = 0;
};

}  // namespace framescope::sinks
