#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "capture/capture.h"
#include "capture/coverage.h"
#include "capture/series.h"
#include "os/clock.h"
#include "perf/counter_set.h"

namespace framescope::capture {

// Past these, the oldest open call is given up and reported as unfinished.
constexpr size_t kMaxDepth = 4096;  // of one scope on one thread
constexpr size_t kMaxSpans = 65536;  // on one thread

// One thread's open calls in one capture. Only that thread uses it.
class Recorder {
 public:
  explicit Recorder(std::shared_ptr<Capture> capture);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  [[nodiscard]] const Capture* capture() const { return capture_.get(); }

  // Opens the scope's counters, so that no frame pays for that. The rest need it done first.
  void prepare(const Scope& scope);

  void begin(uint16_t scope, Key key);
  void end(uint16_t scope);
  void next(uint16_t scope, Key key);
  void set(uint16_t scope, size_t field, double value);

  void startSpan(uint16_t scope, uint64_t span, Key key);
  void endSpan(uint64_t span);
  void setOnSpan(uint64_t span, size_t field, double value);

  void mark(uint16_t scope, Key key);
  void misuse(uint16_t scope, size_t kind);

 private:
  struct Source {
    Series* series = nullptr;
    std::shared_ptr<perf::CounterSet> counters;
    // An open call's state is its fields, then its first reading.
    size_t stateWords = 0;
  };
  struct OpenCall {
    uint64_t call;
    uint64_t start;
    Key key;
    uint16_t parent;
  };
  struct Track {
    Source sync;
    size_t depth = 0;
    uint64_t nextCall = 0;
    std::vector<OpenCall> stack;
    std::vector<uint64_t> states;
    std::optional<CoverageSampler> coverage;
    Source async;
    Series* marks = nullptr;

    [[nodiscard]] uint64_t* stateAt(size_t level) { return states.data() + (level * sync.stateWords); }
  };
  struct Span {
    const Source* source;
    OpenCall call;
    std::vector<uint64_t> state;
  };

  Source openSource(const Scope& scope, SeriesKind kind);
  std::shared_ptr<perf::CounterSet> countersFor(const Scope& scope, perf::Threads threads);
  static void makeRoom(Track& track);
  uint16_t enclosingScope(uint16_t scope) const;
  void noteCrossing(Track& track);

  OpenCall& push(Track& track, uint16_t scope, Key key);
  void pop(Track& track, uint16_t scope, uint64_t endTicks);
  void emit(const Source& source, const OpenCall& call, const uint64_t* state, uint64_t endTicks);

  os::TickClock clock_;
  uint16_t current_ = 0;  // the innermost open scope
  Ring* ring_;
  std::vector<std::unique_ptr<Track>> tracks_;
  std::shared_ptr<Capture> capture_;
  std::shared_ptr<Channel> channel_;
  pid_t tid_;
  std::map<uint64_t, Span> spans_;
  std::map<std::string, std::shared_ptr<perf::CounterSet>> ownCounters_;
  std::array<uint64_t, perf::CounterSet::kMaxReadingSize> lastReading_{};
};

}  // namespace framescope::capture
