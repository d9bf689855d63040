#pragma once

#include <cstdint>

#include "os/pages.h"
#include "producer/series.h"

namespace framescope::producer {

// Where one channel's memory lies.
struct ChannelFiles {
  uint32_t number = 0;  // of the channel, in its capture
  os::FileRange ring;
  os::FileRange openTable;
  os::FileRange labelTable;
};

// Keeps what is needed to read the channels after the process has died. Any thread may call it.
class Keeper {
 public:
  virtual ~Keeper() = default;
  virtual ChannelFiles admit(ThreadIdentity thread) = 0;
  // Called before the series' first record.
  virtual void noteSeries(uint32_t channel, const Series& series) = 0;
};

}  // namespace framescope::producer
