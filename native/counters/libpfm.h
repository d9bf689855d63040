#pragma once

#include <string>

#include "counters/event.h"

namespace framescope::counters {

struct VendorEvent {
  enum class Status : uint8_t { kEncoded, kNoLibrary, kUnknown, kMalformed, kForbidden };
  Status status = Status::kNoLibrary;
  Counter counter;
  std::string cause;  // libpfm4's own words, if it is malformed
};

// Asks libpfm4 for a vendor's event on this CPU. The first call loads it, if it is installed.
VendorEvent encodeVendorEvent(const std::string& name);

}  // namespace framescope::counters
