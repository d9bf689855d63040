#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "producer/pool_ledger.h"
#include "sources/profile.h"

namespace framescope::sources {

// Whose samples a call gets during one stretch of its time.
enum class Reach : uint8_t {
  kThread,   // the samples of the one thread that ran its code or its task
  kJob,      // a pool thread's samples, and its share of those of the job's library
  kLibrary,  // the samples of a library's own threads, which it waited for without a job
  kStall,    // one thread's samples, with those inside frames marked
};

struct Claim {
  Reach reach = Reach::kThread;
  pid_t tid = 0;
  uint64_t fromNs = 0;
  uint64_t toNs = 0;
  const os::Library* library = nullptr;
};

// The call that makes some claims.
struct Claimant {
  uint64_t serial = 0;     // identifies the call, so that it gets each sample once though its claims overlap
  uint64_t spanScope = 0;  // a bit that stands for a span's scope
  bool mayOwn = true;
  // A sample of a sleep stands for all the time since the look before. That evens out over many calls, but a call that
  // is alone in its profile gets only the part that fits into it.
  bool isAlone = true;
};

// The latest samples. They wait here, each with its time, until it is known which calls they belong to.
//
// A sample can lie in several calls. The first to take it owns it, which is the innermost, and for the others it is
// marked as a repeat. So all profiles together, less the repeats, hold each sample once.
class SampleHistory {
 public:
  using Shifts = std::vector<producer::PoolLedger::Shift>;

  // `originNs` is CLOCK_MONOTONIC at the capture's start. `library` is the outermost one on the sample's stack.
  void add(stacks::Sample sample, uint64_t originNs, const os::Library* library, const Shifts& shifts);
  // Returns the library in which the claim's own thread was last seen, if it was in any.
  const os::Library* gather(Profile& into, const Claim& claim, const Claimant& claimant);
  // Moves the samples that no call has taken by `untilNs` into `outside`, and forgets the oldest.
  void expire(Profile& outside, uint64_t untilNs);
  void renumberStacks(const std::function<uint32_t(uint32_t)>& renumber) {
    for (Held& held : held_) held.sample.stack = renumber(held.sample.stack);
  }

 private:
  struct Held {
    stacks::Sample sample;
    const os::Library* library = nullptr;
    pid_t worksFor = 0;  // the thread of the pool whose job it counts for
    uint64_t claimant = 0;
    uint64_t spanScopes = 0;
    bool isOwned = false;
    bool isInFrame = false;
  };

  [[nodiscard]] static bool reaches(const Claim& claim, const Claimant& claimant, const Held& held);
  // Returns the sample's flags in that call's profile.
  static unsigned take(Held& held, const Claim& claim, const Claimant& claimant);
  pid_t shareOut(const stacks::Sample& sample, const os::Library* library, const Shifts& shifts);

  std::deque<Held> held_;
  size_t expired_ = 0;
  size_t sharedOut_ = 0;
  // No sample lies between these two. Most calls of a quick scope fall there, and need no search.
  uint64_t quietFromNs_ = 0;
  uint64_t quietUntilNs_ = 0;
};

}  // namespace framescope::sources
