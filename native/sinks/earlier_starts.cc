#include "sinks/earlier_starts.h"

#include <utility>

namespace framescope::sinks {

namespace {

// Each start reads the first block of every kept start, so a crash loop of tiny ones needs a bound on their number.
constexpr size_t kMostStarts = 100;
constexpr size_t kKeptEndings = 4;
// The last part may have only just begun.
constexpr size_t kPartsOfEnding = 2;
// A capture that runs writes at least once a second, even while its program is idle.
constexpr time_t kSilentSeconds = 3;

}  // namespace

EarlierStarts::EarlierStarts(const std::vector<EarlierStart>& starts, uint64_t limitBytes) : limitBytes_(limitBytes) {
  for (const auto& [paths, mayStillRun] : starts) {
    Start start{.parts = {}, .lastWrittenAt = 0, .mayStillRun = mayStillRun, .endingParts = 0};
    for (const std::string& path : paths) {
      struct stat status{};
      if (lstat(path.c_str(), &status) != 0) continue;
      start.parts.push_back(OwnFile::of(path, status));
      start.lastWrittenAt = status.st_mtime;
      if (!mayStillRun) bytes_ += start.parts.back().bytes;
    }
    if (!start.parts.empty()) starts_.push_back(std::move(start));
  }
  settleDoubts();
  chooseEndings();
  for (; starts_.size() > kMostStarts; starts_.pop_front()) removeParts(starts_.front(), 0);
}

// A start whose last part has changed is still running, and keeps to its own limit.
void EarlierStarts::settleDoubts() {
  std::erase_if(starts_, [](const Start& start) { return start.mayStillRun && !start.parts.back().isUnchanged(); });
  for (Start& start : starts_) {
    if (!start.mayStillRun || time(nullptr) - start.lastWrittenAt < kSilentSeconds) continue;
    start.mayStillRun = false;
    for (const OwnFile& part : start.parts) bytes_ += part.bytes;
  }
}

// The endings may take a quarter of the limit, and the very last part half of it.
void EarlierStarts::chooseEndings() {
  uint64_t takenBytes = 0;
  for (size_t fromEnd = 0; fromEnd < kPartsOfEnding; ++fromEnd) {
    auto start = starts_.rbegin();
    for (size_t age = 0; age < kKeptEndings && start != starts_.rend(); ++age, ++start) {
      if (start->endingParts < fromEnd || start->parts.size() <= fromEnd) continue;
      const uint64_t bytes = start->parts[start->parts.size() - 1 - fromEnd].bytes;
      if (takenBytes + bytes > limitBytes_ / (takenBytes == 0 ? 2 : 4)) continue;
      takenBytes += bytes;
      ++start->endingParts;
    }
  }
}

void EarlierStarts::removeParts(Start& start, uint64_t mostBytes) {
  while (!start.mayStillRun && bytes_ > mostBytes && start.parts.size() > start.endingParts) {
    // A part that we may not delete is no longer counted either.
    static_cast<void>(start.parts.front().remove());
    bytes_ -= start.parts.front().bytes;
    start.parts.erase(start.parts.begin());
  }
}

uint64_t EarlierStarts::shrinkTo(uint64_t mostBytes) {
  settleDoubts();
  for (Start& start : starts_) removeParts(start, mostBytes);
  return bytes_;
}

}  // namespace framescope::sinks
