#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "counters/counter_set.h"
#include "counters/passes.h"
#include "os/file.h"
#include "producer/channel.h"
#include "producer/coverage.h"
#include "session/timeline.h"
#include "sources/threads.h"

namespace framescope::capture {

struct CaptureOptions {
  std::string path;                       // empty: nothing is saved
  std::string process;                    // JSON that describes the program and the machine
  std::optional<perf::EventList> events;  // in place of each scope's own
  std::optional<perf::PassChoice> pass;
  std::optional<size_t> history;  // without it, there is nothing for readers
  std::optional<double> maxOverhead;
  std::vector<const Scope*> memoryGauges;  // in the order of MemoryFigures
  bool wantsCsv = false;
};

struct CaptureResult {
  std::string path;
  uint64_t dropped = 0;
  bool wantsCsv = false;
  std::string failure;  // why it stopped early, if it did
};

// One recording in progress. Any thread may feed it; any may read it; only one at a time may drain or finish it.
class Capture {
 public:
  // Creates the file, never replacing one. Throws std::system_error.
  explicit Capture(CaptureOptions options, uint32_t number = 0);

  // Tells it from the other captures of its slot.
  [[nodiscard]] uint32_t number() const { return number_; }
  [[nodiscard]] std::optional<double> maxOverhead() const { return options_.maxOverhead; }

  std::shared_ptr<Channel> openChannel();
  Series& openSeries(Channel& channel, const Scope& scope, SeriesKind kind, const perf::CounterSet* counters,
                     const Scope* device = nullptr);
  // The events to count for a frame scope in this execution.
  const perf::Pass& passOf(const Scope& scope);
  // All threads and scopes that count the same events process-wide share one set.
  std::shared_ptr<perf::CounterSet> processCounters(const perf::EventList& events);
  void warn(const std::string& code, const std::string& message);
  Census& census() { return census_; }
  CountedThreads& countedThreads() { return countedThreads_; }

  void drain() { flush(false); }
  // Collects what has been recorded, shows each metric to `visit`, and returns the time. It waits for no disk.
  uint64_t readLive(const std::function<void(const KeptMetric&)>& visit);
  CaptureResult finish();
  void fail(const std::string& cause);
  [[nodiscard]] bool hasFailed() const { return failed_; }

 private:
  enum class Occasion : uint8_t { kReading, kPeriod, kEnd };

  void flush(bool isLast);
  void collect(Occasion occasion);
  void sampleMemory();
  void describeOnce(const Scope& scope);

  CaptureOptions options_;
  uint32_t number_;
  os::File file_;
  os::TickClock clock_;
  Census census_;
  CountedThreads countedThreads_;
  Timeline timeline_;
  uint64_t earlierChildrenNs_;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;  // never held during I/O
  std::vector<std::shared_ptr<Channel>> channels_;
  std::vector<std::string> entries_;
  std::set<uint16_t> describedScopes_;
  uint32_t nextSeriesId_ = 0;

  std::mutex countersMutex_;
  std::map<std::string, perf::Pass> passes_;
  std::map<std::string, std::shared_ptr<perf::CounterSet>> processCounters_;

  std::mutex collectMutex_;  // guards the timeline, the channels' reading side, and all below
  std::optional<Live> live_;
  std::string unwritten_;
  uint64_t unwrittenRecords_ = 0;
  std::shared_ptr<Channel> memoryChannel_;
  std::vector<Series*> memorySeries_;
  uint64_t heapsVersion_ = 0;
  CaptureResult result_;
  uint64_t memoryDueNs_ = 0;
  uint64_t censusAtNs_ = 0;
  uint64_t thoroughAtNs_ = 0;
};

std::string describeEvents(const perf::CounterSet& counters);

}  // namespace framescope::capture
