#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sinks/format.h"

namespace framescope::sinks {

// The stretch of the capture that some records lie in. It starts empty.
struct TimeRange {
  uint64_t firstNs = UINT64_MAX;
  uint64_t lastNs = 0;

  void include(TimeRange other) {
    firstNs = std::min(firstNs, other.firstNs);
    lastNs = std::max(lastNs, other.lastNs);
  }
};

constexpr size_t kBlockHeaderBytes = 16;

// Adds a block to `bytes`, with its header.
void appendBlock(std::string& bytes, BlockType type, std::string_view payload);

// Lays blocks out as the bytes of a recording, and ends each segment of them with an index block.
class BlockFile {
 public:
  BlockFile();

  void appendMetadata(std::string_view payload);
  void append(BlockType type, std::string_view payload, TimeRange times);

  // The bytes that have been added since the last call.
  std::string take();
  [[nodiscard]] uint64_t offset() const { return taken_ + bytes_.size(); }

 private:
  struct Segment {
    uint64_t previousIndex = 0;
    TimeRange times;
    std::vector<std::string> metadataOffsets;
  };

  void appendIndex();

  std::string bytes_;
  uint64_t taken_ = 0;
  Segment segment_;
};

}  // namespace framescope::sinks
