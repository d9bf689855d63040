#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sinks/block_file.h"
#include "sinks/sink.h"

namespace framescope::sinks {

// The payload of a batch block while it is being filled.
struct Batch {
  uint64_t timeNs = 0;  // of its round
  std::string parcels;
  TimeRange times;
  uint64_t records = 0;
};

// Packs one series' records into parcels. docs/file-format.md defines them.
class SeriesEncoder {
 public:
  explicit SeriesEncoder(const producer::Series& series);

  void add(const PlacedRecord& placed, bool keepsLinks);
  // Moves the records that were added since the last call into the batch, as one parcel.
  void flush(Batch& batch);

  [[nodiscard]] size_t size() const { return parcel_.size; }

 private:
  // A parcel decodes by itself, so its differences start afresh.
  struct Parcel {
    size_t size = 0;
    uint64_t count = 0;
    uint64_t firstStartNs = 0;
    uint64_t startNs = 0;
    uint64_t nextCall = 0;
    uint64_t key = 0;
    uint16_t parent = 0;
    TimeRange times;
  };
  struct CountedEvent {
    size_t index;
    uint64_t lastOrigin;
  };

  char* putValues(char* out, const uint64_t* values);

  const producer::Series& series_;
  std::vector<CountedEvent> counted_;
  std::string buffer_;
  Parcel parcel_;
};

}  // namespace framescope::sinks
