#pragma once

#include <cstddef>

#include "counters/event.h"

namespace framescope::counters {

// `framescope record` runs a program once for each group of events, so that none is multiplexed.
struct PassChoice {
  size_t pass = 0;
  size_t groupSize = 0;  // 0: as many as really fit
};

struct Pass {
  EventList list;
  size_t passes = 1;  // how many the whole list needs
};

// The first pass also takes what needs no hardware counter, and what cannot be counted at all.
Pass selectPass(const EventList& list, PassChoice choice);

}  // namespace framescope::counters
