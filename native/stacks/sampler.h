#pragma once

#include <unistd.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "stacks/sampled_thread.h"
#include "stacks/sleep_probe.h"
#include "stacks/stack_table.h"

namespace framescope::stacks {

// What a thread that runs JavaScript is doing, as its recorder tells.
struct Activity {
  pid_t tid = 0;
  int pollFd = -1;      // the descriptor on which its event loop waits for work
  uint64_t frames = 0;  // how many have begun
  uint64_t loopTurns = 0;
  std::optional<uint64_t> callAgeNs;  // of its innermost synchronous frame
  uint64_t patienceNs = 0;            // the age at which that frame is overdue
};

struct Sample {
  uint64_t timeNs;  // CLOCK_MONOTONIC
  uint64_t weightNs;
  uint32_t thread;
  pid_t tid;
  uint32_t stack;
  ThreadState state;
  bool isOfScript;  // its thread runs JavaScript that imports framescope
};

// Samples all the threads of the process, and unwinds the samples. One thread at a time may use it.
class Sampler {
 public:
  using ThreadNumbering = std::function<uint32_t(pid_t)>;

  // Totals since the start. All the numbers but `lost` count threads.
  struct Counts {
    uint64_t lost = 0;
    uint64_t byPerf = 0;
    uint64_t byTimer = 0;
    uint64_t unsampled = 0;
    uint64_t sleepsUnseen = 0;
    int sleepsError = 0;  // the errno of the last thread whose sleeps could not be seen
    bool isKernelHidden = false;
    bool areThreadsHidden = false;  // only those that run JavaScript are known

    bool operator==(const Counts&) const = default;
  };

  // Starts sampling the threads that exist. Throws std::system_error.
  Sampler(uint32_t frequency, ThreadNumbering numberThread);

  // Finds new threads, looks at those that sleep, and collects. Returns how long until it should be called again.
  uint64_t tick(std::span<const Activity> activities);
  // A parked thread is known to sleep, and is left alone.
  void park(pid_t tid) { parked_.insert(threads_.extract(tid)); }
  void unpark(pid_t tid);
  // Unwinds what the probes have taken.
  void collect();

  // Unwinds a stack that a hook of ours copied shortly before the last collect(), and leaves out the hook.
  uint32_t numberOfHooked(const Registers& registers, const StackCopy& stack);

  // The samples are in the order of their times, to within a few microseconds.
  std::vector<Sample> takeSamples() { return std::exchange(samples_, {}); }
  // The samplers of child processes add to this table, and to the counts.
  StackTable& table() { return table_; }
  // All samples must have been taken, since their stacks' numbers are void after this.
  void replaceTable(StackTable table);
  Counts& counts() { return counts_; }

 private:
  // What only a thread that runs JavaScript has.
  struct Watch {
    explicit Watch(pid_t tid) : probe(tid) {}

    SleepProbe probe;
    std::optional<SleepProbe::Sleep> sleep;
    uint32_t sleepStack = 0;
    uint64_t looks = 0;
    uint64_t frames = 0;
    uint64_t loopTurns = 0;
    uint64_t progressedAtNs = 0;
    uint64_t hurriedUntilNs = 0;
    bool wasOverdue = false;
  };
  struct Thread {
    uint32_t number = 0;
    pid_t tid = 0;
    std::optional<SampledThread> probes;
    std::optional<Watch> watch;
  };

  void followThreads(uint64_t nowNs, std::span<const Activity> activities);
  std::optional<std::vector<pid_t>> findThreads(std::span<const Activity> activities);
  void attach(pid_t tid, Thread& thread, PerfProbe::Room room);
  void retrySleepProbe(pid_t tid, Watch& watch);
  // Returns how long until the thread needs another look.
  uint64_t attend(const Activity& activity, Thread& thread, uint64_t passedNs);
  Pace paceOf(Watch& watch, bool isOverdue, bool hasProgressed, bool isInCall) const;
  void sampleSleep(Thread& thread, const SleepProbe::Sleep& sleep, uint64_t passedNs);
  void addSample(const Thread& thread, uint64_t timeNs, uint64_t weightNs, ThreadState state, uint32_t stack);
  void catchUpWithCode();

  pid_t pid_ = getpid();
  uint64_t periodNs_;
  uint64_t tickNs_;
  uint64_t helperRanAtNs_ = 0;  // when threads with small rings were last busy
  ThreadNumbering numberThread_;
  std::shared_ptr<CodeNews::Inbox> inbox_;
  std::shared_ptr<SignalPool> pool_ = SignalPool::borrow();
  Copier sleeperCopier_{1};
  Unwinder unwinder_;
  StackTable table_;
  std::map<pid_t, Thread> threads_;
  std::map<pid_t, Thread> parked_;
  std::vector<Snapshot> snapshots_;
  std::vector<Sample> samples_;
  Counts counts_;
  size_t listedThreads_ = 0;
  uint64_t countedAtNs_ = 0;
  uint64_t listedAtNs_ = 0;
  uint64_t tickedAtNs_;
  static constexpr double kMostHurryCreditNs = 1.5e9;
  double hurryCreditNs_ = kMostHurryCreditNs;
};

}  // namespace framescope::stacks
