#pragma once

#include <cstdint>
#include <string>

#include "producer/series.h"

namespace framescope::capture {

// Packs one series' calls into the payload of a block. docs/file-format.md defines it.
class SeriesEncoder {
 public:
  void add(const Series& series, const Call& call);

  // Appends a block of the calls added since the last one, if there are any.
  void flush(const Series& series, std::string& bytes);

  [[nodiscard]] size_t size() const { return size_; }

 private:
  std::string buffer_;
  size_t size_ = 0;
  uint64_t count_ = 0;
  uint64_t firstStartNs_ = 0;
  uint64_t startNs_ = 0;
  uint64_t nextCall_ = 0;
  uint64_t key_ = 0;
  uint16_t parent_ = 0;
};

}  // namespace framescope::capture
