#pragma once

#include <bit>
#include <cstdint>

#include "producer/flow.h"
#include "producer/series.h"
#include "producer/switchboard.h"

// The memory that a thread's JavaScript shares with the addon. lib/protocol/mailbox.ts has the same layout.
namespace framescope::producer {

// The arguments of the call that JavaScript is about to make.
struct Mailbox {
  static constexpr unsigned kIdTypeBits = 2;

  uint32_t scopeAndIdType;
  uint32_t detail;  // a field, a label, two states, a device, or a kind of misuse or of link
  uint64_t value;   // an id, a field's double, or how long ago a wait began
  double span;      // or a timed call's start
  double elapsed;   // or a call's chain, the run in which a wait began, or how long ago it was ready

  [[nodiscard]] uint32_t scope() const { return scopeAndIdType >> kIdTypeBits; }
  [[nodiscard]] double number() const { return std::bit_cast<double>(value); }
  [[nodiscard]] Key key() const {
    return {.type = static_cast<Key::Type>(scopeAndIdType & ((1U << kIdTypeBits) - 1)), .bits = value};
  }
};

struct SharedMemory {
  Signal signal;
  Mailbox mailbox;
  Flow flow;
};

}  // namespace framescope::producer
