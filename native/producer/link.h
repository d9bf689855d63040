#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>

#include "os/libraries.h"
#include "producer/causes.h"

namespace framescope::producer {

// A program's own capture and that of `framescope record` run side by side, and share nothing.
enum Slot : uint8_t { kCommandSlot, kProgramSlot, kSlots };

// Which call it is, within one capture. Without a scope it is none.
struct CallRef {
  uint64_t index = 0;
  pid_t tid = 0;
  uint16_t scope = 0;
};
using CallRefs = std::array<CallRef, kSlots>;

// In the order of lib/protocol/links.ts. Recordings hold these numbers.
enum class LinkKind : uint8_t { kOwnCode, kCall, kJob, kTask, kTimer, kRequest, kChild, kSocket, kWait };

// Something that belongs to a span: a run of its own code, a call inside it, or what it waited for.
//
//   start            begun              ready                 end
//     |--- queued ---|--- under way ---|--- held by the loop ---|
//
// Times are on CLOCK_MONOTONIC. Own code and calls are under way from their start to their end.
struct Link {
  uint64_t startNs = 0;
  uint64_t begunNs = 0;
  uint64_t readyNs = 0;
  uint64_t endNs = 0;
  Causes causes{};           // of own code or a call; for a wait, why the loop held it once it was ready
  uint64_t throttledNs = 0;  // how long a quota held the pool before a job was ready
  uint64_t coarseNs = 0;     // its share in its span's coarse split
  uint64_t awakeNs = 0;      // on a span's first run: how long its loop had been awake, if enough for a stall
  uint64_t lastRun = 0;      // of own code: the number of the last run that it covers
  CallRef call{};            // the call that it is, or else the one that it waited behind
  const os::Library* library = nullptr;
  pid_t tid = 0;        // the thread that did the work, if it is known
  uint16_t textAt = 0;  // its name and its labels, with a zero byte after each but the last
  uint16_t textBytes = 0;
  uint8_t inner = 0;  // how many of the links just before it lie inside it
  LinkKind kind = LinkKind::kWait;
  bool isFolded = false;  // the links inside it are totals
};

}  // namespace framescope::producer
