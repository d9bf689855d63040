#pragma once

#include <cstdint>
#include <deque>
#include <functional>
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

// One call's claim on the samples.
struct Claim {
  uint32_t thread = 0;
  uint64_t fromNs = 0;
  uint64_t toNs = 0;
  Reach reach = Reach::kFrame;
  uint64_t spanScope = 0;  // a bit that stands for a span's scope
  bool mayOwn = true;
  // A sample of a sleep stands for all the time since the look before. That evens out over many calls, but a call that
  // is alone in its profile gets only the part that fits into it.
  bool isAlone = true;
};

// The latest samples. They wait here until it is known which calls they fell into.
//
// A sample can lie in several calls. The first to take it owns it, which is the innermost, and for the others it is
// marked as a repeat. So all profiles together, less the repeats, hold each sample once.
class SampleHistory {
 public:
  // `originNs` is CLOCK_MONOTONIC at the capture's start.
  void add(const std::vector<stacks::Sample>& samples, uint64_t originNs);
  void gather(Profile& into, const Claim& claim);
  // Gives up those that no call has taken by now, and forgets the oldest.
  void expire(Profile& outside, uint64_t untilNs);
  void renumberStacks(const std::function<uint32_t(uint32_t)>& renumber) {
    for (Held& held : held_) held.sample.stack = renumber(held.sample.stack);
  }

 private:
  struct Held {
    stacks::Sample sample;
    uint64_t spanScopes = 0;
    bool isOwned = false;
    bool isInFrame = false;
  };

  // Returns the sample's flags in that call's profile.
  static unsigned take(Held& held, const Claim& claim);

  std::deque<Held> held_;
  size_t expired_ = 0;
  // No sample lies between these two. Most calls of a quick scope fall there, and need no search.
  uint64_t quietFromNs_ = 0;
  uint64_t quietUntilNs_ = 0;
};

}  // namespace framescope::sources
