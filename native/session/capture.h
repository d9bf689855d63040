#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "producer/intake.h"
#include "session/black_box.h"
#include "session/channel_drain.h"
#include "session/checkpoint.h"
#include "session/parked_channels.h"
#include "session/timeline.h"
#include "sinks/file_sink.h"
#include "sinks/live_sink.h"
#include "sources/memory.h"
#include "sources/pipes.h"
#include "sources/source.h"
#include "sources/stacks.h"
#include "sources/threads.h"

namespace framescope::session {

struct CaptureOptions {
  std::string path;                       // empty: nothing is saved
  std::string process;                    // JSON that describes the program and the machine
  std::string boxParent;                  // the folder for the black box of a capture that is saved. Empty: it has none
  std::optional<sinks::Keeping> keeping;  // of a rolling capture
  producer::CounterChoice counting;
  std::optional<size_t> history;  // without it, there is nothing for readers
  std::optional<double> maxOverhead;
  std::vector<const producer::Scope*> memoryGauges;
  std::optional<sources::StackOptions> stacks;
  bool wantsCsv = false;
};

struct CaptureResult {
  std::vector<std::string> paths;
  uint64_t dropped = 0;
  bool wantsCsv = false;
  std::string failure;  // why it stopped early, if it did
};

// One recording in progress. It runs the rounds that take data from the rings and the sources to the sinks.
// Any thread may read it, and only one at a time may drain or finish it.
class Capture {
 public:
  using MetricVisitor = std::function<void(sinks::KeptMetric&)>;

  // Creates the file, never replacing one. Throws std::system_error.
  explicit Capture(const CaptureOptions& options, uint32_t number = 0);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  // Tells it from the other captures of its slot.
  [[nodiscard]] uint32_t number() const { return number_; }
  [[nodiscard]] const std::shared_ptr<producer::Intake>& intake() const { return intake_; }
  sources::ThreadSource& threads() { return *threads_; }
  // For the main thread, when the program is over and Node is about to free all that it held.
  void freezeMemory();
  void renameThread(pid_t tid, const std::string& fullName, bool isChosen);

  // Empty unless it is a rolling capture.
  [[nodiscard]] const std::string& rollingPath() const { return rollingPath_; }
  // Both count from the capture's start. All calls that had ended by savedNs() are in its files.
  [[nodiscard]] uint64_t ageNs() const { return os::monotonicNs() - timeline_.originNs(); }
  [[nodiscard]] uint64_t savedNs() const { return savedNs_; }

  // Null without stacks.
  sources::SampledScripts* sampledScripts() { return stacks_ ? &stacks_->scripts() : nullptr; }

  // Samples the stacks and the children, if there are any. Returns how long until it is due again.
  std::optional<uint64_t> sample();
  void drain() { drainAndWrite(sinks::Round::Occasion::kPeriod); }
  // Collects what has been recorded, shows each metric to `visit`, and returns the time. It waits for no disk.
  uint64_t readLive(const MetricVisitor& visit);
  // Shows one of those metrics again.
  void revisitLive(size_t index, const MetricVisitor& visit);
  CaptureResult finish();
  // Marks a clean exit when a stuck disk keeps the capture from finishing, so that it is not read as a crash.
  void noteExit();
  void fail(const std::string& cause);
  [[nodiscard]] bool hasFailed() const { return failed_; }

 private:
  void drainAndWrite(sinks::Round::Occasion occasion);
  bool prepareNextPart();
  void runRound(sinks::Round::Occasion occasion, bool endsPart);
  void drainChannels(const sinks::Round& round);
  Checkpoint takeCheckpoint();
  void pass(const Checkpoint& checkpoint);
  void adoptChannels(bool unparksAll);
  void startFile(const CaptureOptions& options);
  void warnOfInterruption(const std::string& cause);
  void warnOfSize(const sinks::OutputFiles& files);
  void warnOfBox(const std::string& problem);
  void startStacks(const sources::StackOptions& options);
  void warnOfJump(int64_t jumpNs);

  uint32_t number_;
  os::TickClock clock_;
  std::shared_ptr<sources::ThreadSource> threads_;
  std::shared_ptr<producer::Intake> intake_;
  std::atomic<bool> failed_ = false;
  std::string rollingPath_;
  std::atomic<uint64_t> savedNs_ = 0;
  std::shared_ptr<BlackBox> box_;

  // These belong to the one thread that drains or finishes.
  CaptureResult result_;
  bool hasWarnedOfBox_ = false;
  bool hasWarnedOfSize_ = false;
  bool hasWarnedOfStartingOver_ = false;

  std::mutex roundMutex_;  // guards all below, and is never held while the file is written
  Timeline timeline_;
  std::optional<sinks::FileSink> file_;
  std::optional<sinks::LiveSink> live_;
  sinks::Sinks sinks_;
  sinks::Sinks liveSinks_;
  std::unique_ptr<sources::StackSource> stacks_;
  std::shared_ptr<sources::PipeSource> pipes_;
  std::shared_ptr<sources::MemorySource> memory_;
  std::vector<std::shared_ptr<sources::Source>> sources_;
  std::list<ChannelDrain> channels_;
  ParkedChannels parked_;
  std::vector<uint32_t> spentChannels_;
  OpenCallLog openCalls_;
  uint64_t loopStuckNs_ = 0;
  uint64_t droppedFromRings_ = 0;
  uint64_t thoroughAtNs_ = 0;
  int jumps_ = 0;
  bool hasEnded_ = false;
};

}  // namespace framescope::session
