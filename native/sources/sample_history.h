#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sources/profile.h"

namespace framescope::sources {

// Whose samples count for a call, beside those of its own thread.
enum class Reach : uint8_t {
  kFrame,         // none
  kWaitingFrame,  // threads that run no frames of their own, such as a codec's
  kSpan,          // every thread that ran
  kStall,         // none, and those that lie in frames are marked
};

// The latest samples. They wait here until it is known which calls they fell into.
//
// A sample can lie in several calls. The first to take it owns it, which is the innermost, and for the others it is
// marked as a repeat. So all profiles together, less the repeats, hold each sample once.
class SampleHistory {
 public:
  // `originNs` is CLOCK_MONOTONIC at the capture's start.
  void add(const std::vector<stacks::Sample>& samples, uint64_t originNs);
  // A sample of a sleep stands for all the time since the look before. That evens out over many calls, but a call that
  // `isAlone` in its profile gets only the part that fits into it.
  void gather(Profile& into, uint32_t thread, uint64_t fromNs, uint64_t toNs, Reach reach, bool isAlone);
  // Gives up those that no call has taken by now, and forgets the oldest.
  void expire(Profile& outside, uint64_t untilNs);

 private:
  struct Held {
    stacks::Sample sample;
    bool isOwned = false;
    bool isInFrame = false;
  };

  std::deque<Held> held_;
  size_t expired_ = 0;
  // No sample lies between these two. Most calls of a quick scope fall there, and need no search.
  uint64_t quietFromNs_ = 0;
  uint64_t quietUntilNs_ = 0;
};

}  // namespace framescope::sources
