#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "os/cpu_quota.h"
#include "os/piped_child.h"
#include "producer/channel.h"
#include "producer/counter_plan.h"
#include "producer/coverage.h"

namespace framescope::producer {

struct Warning {
  std::string code;
  std::string message;
};

// An entry for the recording's metadata, as JSON. One that lasts is true of the whole capture.
struct Note {
  std::string entry;
  bool isLasting;
};

struct StagedChild {
  const Scope* stage;
  os::PipedChild child;
};

// A thread has started a child. The pid is 0 if it is about to, and will then wait for it.
struct Spawn {
  pid_t tid;
  pid_t pid;
};

// The side of a capture that the program's threads see. Nothing in it waits for a disk or for the drain.
class Intake {
 public:
  // Gives a thread the number that it has in this capture.
  using ThreadNumbering = std::function<uint32_t(pid_t)>;

  Intake(CounterChoice choice, std::optional<double> maxOverhead, ThreadNumbering numberThread);

  [[nodiscard]] std::optional<double> maxOverhead() const { return maxOverhead_; }
  // Asks recorders to tell of frames that are open, for the sampler. It must come before any thread joins.
  void showOpenCalls() { showsOpenCalls_ = true; }
  [[nodiscard]] bool showsOpenCalls() const { return showsOpenCalls_; }
  // Call it before any thread joins.
  void setKeeper(std::shared_ptr<Keeper> keeper) { keeper_ = std::move(keeper); }
  CounterPlan& counterPlan() { return counterPlan_; }
  CountedThreads& countedThreads() { return countedThreads_; }

  os::CpuQuota& quota() { return quota_; }

  // A channel for the calling thread.
  std::shared_ptr<Channel> openChannel(std::shared_ptr<LoopPoll> poll = nullptr);
  Series& openSeries(Channel& channel, const Scope& scope, RecordKind kind, const counters::CounterSet* set,
                     Sight sight, const Scope* device = nullptr);
  // A series without a channel, which a source fills in the name of the main thread.
  std::unique_ptr<Series> processSeries(const Scope& scope, RecordKind kind);
  void warn(Warning warning);
  void describe(Note note);
  void follow(const StagedChild& child);
  void noteSpawn(Spawn spawn);

  // The drain's side. Each of these is handed over once.
  std::vector<std::shared_ptr<Channel>> takeChannels();
  std::vector<Warning> takeWarnings();
  std::vector<Note> takeNotes();
  std::vector<StagedChild> takeChildren();
  std::vector<Spawn> takeSpawns();

 private:
  std::unique_ptr<Series> newSeries(const Scope& scope, RecordKind kind, ThreadIdentity thread);

  CounterPlan counterPlan_;
  std::optional<double> maxOverhead_;
  bool showsOpenCalls_ = false;
  ThreadNumbering numberThread_;
  std::shared_ptr<Keeper> keeper_;
  CountedThreads countedThreads_;
  os::CpuQuota quota_;
  std::atomic<uint32_t> nextSeriesId_ = 0;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Channel>> channels_;
  std::vector<Warning> warnings_;
  std::vector<Note> notes_;
  std::vector<StagedChild> children_;
  std::vector<Spawn> spawns_;
};

}  // namespace framescope::producer
