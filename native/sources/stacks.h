#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "producer/channel.h"
#include "sinks/credit.h"
#include "sinks/keep_rule.h"
#include "sinks/sink.h"
#include "sources/children.h"
#include "sources/holdings.h"
#include "sources/sample_history.h"
#include "sources/sampled_scripts.h"
#include "sources/threads.h"
#include "stacks/sampler.h"
#include "stacks/stack_excerpt.h"

namespace framescope::sources {

struct StackOptions {
  uint32_t frequency = 0;
  bool keepsAll = false;  // every call's samples, without a bound on the file
  bool samplesAllocations = false;
};

// Shares the sampler's stacks out among the calls. A slow call keeps its own, and the rest are summed for each series.
//
// It is a sink too, because it must see every call end. Readers' rounds only note those calls. All the rest is done by
// the one thread that drains or finishes the capture, so the sampler needs no lock.
class StackSource : public sinks::Sink {
 public:
  using TicksToNs = std::function<uint64_t(uint64_t)>;

  // Throws std::system_error.
  StackSource(const StackOptions& options, ThreadSource& threads, const sinks::Sinks& sinks, uint64_t originNs,
              TicksToNs toNs);

  SampledScripts& scripts() { return scripts_; }
  // Null unless allocations are sampled.
  Holdings* holdings() { return holdings_.get(); }

  // These need the round's lock.
  void watch(std::shared_ptr<producer::Channel> channel);
  // Stops sampling a thread until it is watched again. Only for the thread that drains.
  void park(const producer::Channel& channel);
  void lookAtThreads(uint64_t nowNs);
  std::unique_ptr<sinks::Feed> open(const producer::Series& series) override;
  void endRound(const sinks::Round& round) override;

  // Samples by what lookAtThreads() saw. Returns how long until the next tick.
  std::optional<uint64_t> tick(std::span<const producer::Spawn> spawns);
  void stop() {
    children_.stop();
    if (holdings_) holdings_->stop();
    sampler_.reset();
  }

 private:
  class TrackFeed;

  struct Watched {
    std::shared_ptr<producer::Channel> channel;
    size_t knownSeries = 0;
    std::vector<const producer::Series*> frames{};  // NOLINT(readability-redundant-member-init): g++ warns without it
  };
  // One series of frames, spans or stalls. It outlives the series by a round.
  struct Track {
    uint32_t series;  // from 1
    pid_t tid;
    uint64_t spanScope;
    sinks::KeepRule* rule;
    const producer::OpenCall* open;
    // The library whose threads its calls wait for without a job: the declared one, or where its thread was last seen.
    const os::Library* library;
    std::optional<producer::OpenCall::Seen> leftOpen{};  // NOLINT(readability-redundant-member-init)
    // The samples of this call have been written up to this time.
    uint64_t partlyWrittenCall = UINT64_MAX;
    uint64_t writtenUntilNs = 0;
    std::set<uint64_t> partlyWrittenSpans{};  // NOLINT(readability-redundant-member-init)
    Profile ordinary{};                       // NOLINT(readability-redundant-member-init)
    Profile crowdedOut{};                     // NOLINT(readability-redundant-member-init)
  };
  struct Ended {
    Track* track;
    ProfiledCall call;
    size_t firstClaim;  // its claims lie side by side in `claims_`
    size_t endClaim = 0;
    bool waitsForLibrary = false;
    bool isStall = false;
    bool isExcerpt = false;  // of a span that is still open
  };

  sinks::KeepRule& ruleOf(const producer::Scope& scope);
  const os::Library* outermostLibraryOf(uint32_t stack);
  std::optional<uint64_t> sampleChildren();
  void holdSamples();
  void gather(Profile& into, const Ended& ended, bool isAlone);
  void writeStall(const Ended& ended, ProfileBlock& block);
  void orderEnded();
  void judge(const Ended& ended, ProfileBlock& block);
  void writeOpenCalls(uint64_t nowNs, ProfileBlock& block);
  void writeOpenCall(Track& track, const producer::OpenCall::Seen& open, uint64_t nowNs, ProfileBlock& block);
  void writeLastUnclaimed(uint64_t nowNs, ProfileBlock& block);
  void noteScripts();
  void describeNews(const sinks::Round& round);
  void beginPart();

  StackOptions options_;
  const sinks::Sinks& sinks_;
  uint64_t originNs_;
  TicksToNs toNs_;
  std::unique_ptr<stacks::Sampler> sampler_;
  ChildSource children_;
  std::unique_ptr<Holdings> holdings_;
  std::optional<stacks::Sampler::Counts> describedCounts_;
  stacks::StackExcerpt inFile_;
  SampledScripts scripts_;
  size_t notedFunctions_ = 0;
  std::list<Watched> watched_;
  std::vector<pid_t> woken_;  // unparked later, since a reader may see a thread wake but must not use the sampler
  std::vector<stacks::Activity> activities_;
  std::map<uint16_t, sinks::KeepRule> rules_;  // by scope
  std::map<uint16_t, uint64_t> spanScopes_;    // the bit of each scope that has spans
  std::list<Track> tracks_;
  std::vector<Ended> ended_;
  std::vector<Claim> claims_;
  uint64_t claimants_ = 0;
  std::unordered_map<uint32_t, const os::Library*> libraries_;  // by module, in the sampler's table
  SampleHistory history_;
  Profile outside_;
  Profile ofChildren_;  // apart from `outside_`, whose samples are seconds old when they are written
  sinks::Credit credit_;
  uint64_t totalsWrittenAtNs_ = 0;
};

}  // namespace framescope::sources
