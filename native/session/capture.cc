#include "session/capture.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "os/alarm.h"
#include "os/file.h"
#include "sources/journeys.h"
#include "sources/limits.h"
#include "sources/load.h"
#include "sources/notes.h"
#include "sources/stages.h"
#include "sources/usage.h"

namespace framescope::session {

namespace {

using Occasion = sinks::Round::Occasion;

constexpr uint64_t kThoroughGapNs = 1'000'000'000;

}  // namespace

Capture::Capture(const CaptureOptions& options, uint32_t number)
    : number_(number),
      threads_(std::make_shared<sources::ThreadSource>()),
      // A thread may hold the intake for longer than the capture lives.
      intake_(std::make_shared<producer::Intake>(options.counting, options.maxOverhead,
                                                 [threads = threads_](pid_t tid) { return threads->numberOf(tid); })),
      rollingPath_(options.keeping ? options.path : ""),
      result_{.paths = {}, .dropped = 0, .wantsCsv = options.wantsCsv, .failure = ""},
      timeline_(ClockPair::take(clock_)),
      pipes_(std::make_shared<sources::PipeSource>(*intake_)),
      memory_(
          std::make_shared<sources::MemorySource>(*intake_, options.memoryGauges, liveSinks_, timeline_.originNs())),
      // The threads come first, because every series refers to one.
      sources_{threads_,
               pipes_,
               memory_,
               std::make_shared<sources::StageSource>(*intake_),
               std::make_shared<sources::NoteSource>(*intake_),
               std::make_shared<sources::UsageSource>(),
               std::make_shared<sources::LimitSource>(*intake_),
               std::make_shared<sources::JourneySource>()} {
  // A first tick rate, measured over 20 µs, lets the first round detect a jump. That round measures a better one.
  constexpr uint64_t kFirstRateNs = 20'000;
  while (os::monotonicNs() - timeline_.originNs() < kFirstRateNs) continue;
  timeline_.advance(ClockPair::take(clock_));
  if (options.history) {
    sinks_.attach(live_.emplace(*options.history));
    liveSinks_.attach(*live_);
  }
  if (options.path.empty()) return;
  sources_.push_back(std::make_shared<sources::LoadSource>(*intake_, *threads_));
  // The sampler adds its blocks at the end of a round, so it must be attached before the file.
  if (options.stacks) startStacks(*options.stacks);
  startFile(options);
}

// A thread may hold the intake, and with it the box, for longer than the capture lives.
Capture::~Capture() {
  if (box_) box_->remove();
}

void Capture::startFile(const CaptureOptions& options) {
  sinks::JsonObject header;
  header.text("type", "capture")
      .number("version", sinks::kFormatVersion)
      .text("monotonicStartNs", std::to_string(timeline_.originNs()));
  header.json("process", options.process);
  std::string problem;
  try {
    if (!options.boxParent.empty()) box_ = std::make_shared<BlackBox>(options.boxParent, threads_);
  } catch (const std::runtime_error& error) {
    problem = options.boxParent + " cannot hold a black box (" + error.what() + ")";
  }
  if (box_) header.text("blackBox", box_->file().path());
  sinks_.attach(file_.emplace(options.path, header, options.keeping));
  if (!problem.empty()) warnOfBox(problem);
  intake_->setKeeper(box_);
  pass(takeCheckpoint());
}

void Capture::warnOfBox(const std::string& problem) {
  if (std::exchange(hasWarnedOfBox_, true)) return;
  const std::string message = problem +
                              ", so a crash would lose the last 250 ms of calls, and the open ones that are younger. "
                              "Set FRAMESCOPE_BLACK_BOX to a folder on a memory file system with room, or to none.";
  intake_->warn({.code = "no-black-box", .message = message});
  // A rolling capture warns at once, since a service's owner reads a report only when it is too late.
  if (!rollingPath_.empty()) os::warnOnStderr(message);
}

void Capture::renameThread(pid_t tid, const std::string& fullName, bool isChosen) {
  threads_->rename(tid, fullName, isChosen);
  if (box_) box_->noteRename(tid);
}

void Capture::freezeMemory() {
  memory_->freeze();
  if (stacks_ && stacks_->holdings() != nullptr) stacks_->holdings()->freeze();
}

void Capture::startStacks(const sources::StackOptions& options) {
  try {
    const auto toNs = [this](uint64_t ticks) { return timeline_.toNs(ticks); };
    stacks_ = std::make_unique<sources::StackSource>(options, *threads_, sinks_, timeline_.originNs(), toNs);
    sinks_.attach(*stacks_);
    intake_->showOpenCalls();
    // Making one alarm creates the shared timer, so the service thread hears alarms from its next wait on.
    const os::Alarm first;
  } catch (const std::system_error& error) {
    intake_->warn({.code = "no-stacks",
                   .message = "No stacks were sampled, because no file could be made in memory to copy them through (" +
                              os::describeErrno(error.code().value()) +
                              "). Allow memfd_create, and raise `ulimit -f` and `ulimit -n`."});
  }
}

std::optional<uint64_t> Capture::sample() {
  std::optional<uint64_t> waitNs;
  {
    const std::scoped_lock lock(roundMutex_);
    const uint64_t nowNs = timeline_.toNs(clock_.now());
    waitNs = pipes_->look(nowNs);
    if (!stacks_) return waitNs;
    adoptChannels(false);
    stacks_->lookAtThreads(nowNs);
  }
  const auto tickNs = stacks_->tick(intake_->takeSpawns());
  return tickNs && waitNs ? std::min(tickNs, waitNs) : std::max(tickNs, waitNs);
}

void Capture::adoptChannels(bool unparksAll) {
  const auto watch = [this](const auto& channel) {
    if (stacks_) stacks_->watch(channel);
  };
  parked_.giveTo(channels_, unparksAll, watch);
  for (auto& channel : intake_->takeChannels()) {
    watch(channel);
    channels_.emplace_back(std::move(channel));
  }
}

CaptureResult Capture::finish() {
  drainAndWrite(Occasion::kEnd);
  if (file_) {
    file_->files().close();
    result_.paths = file_->files().paths();
  }
  if (box_) box_->remove();
  const std::scoped_lock lock(roundMutex_);
  result_.dropped = droppedFromRings_ + (file_ ? file_->lostRecords() : 0);
  return result_;
}

void Capture::noteExit() {
  if (box_) box_->file().noteExit();
}

uint64_t Capture::readLive(const MetricVisitor& visit) {
  const std::scoped_lock lock(roundMutex_);
  runRound(Occasion::kReading, false);
  if (live_) std::ranges::for_each(live_->metrics(), visit);
  return timeline_.latestNs();
}

void Capture::revisitLive(size_t index, const MetricVisitor& visit) {
  const std::scoped_lock lock(roundMutex_);
  if (live_ && index < live_->metrics().size()) visit(live_->metrics()[index]);
}

// False unless the current part is full, and another can follow it.
bool Capture::prepareNextPart() {
  std::unique_lock lock(roundMutex_);
  if (!file_ || !file_->isPartFull(timeline_.toNs(clock_.now()))) return false;
  const uint64_t latestNs = timeline_.latestNs();
  lock.unlock();
  return file_->files().prepareNextPart(latestNs);
}

void Capture::drainAndWrite(Occasion occasion) {
  const uint64_t startNs = ageNs();
  const bool endsPart = occasion == Occasion::kPeriod && prepareNextPart();
  Checkpoint checkpoint;
  {
    const std::scoped_lock lock(roundMutex_);
    runRound(occasion, endsPart);
    checkpoint = takeCheckpoint();
  }
  if (!file_) return;
  const std::string failure = file_->write();
  const sinks::OutputFiles& files = file_->files();
  if (!failure.empty() && (rollingPath_.empty() || occasion == Occasion::kEnd)) {
    fail(failure);
    return;
  }
  if (!failure.empty()) warnOfInterruption(failure);
  savedNs_ = startNs;
  warnOfSize(files);
  if (occasion != Occasion::kEnd) pass(checkpoint);
}

void Capture::warnOfSize(const sinks::OutputFiles& files) {
  if (!files.whyStartedOver().empty() && !std::exchange(hasWarnedOfStartingOver_, true)) {
    const std::string message = "The rolling capture " + files.whyStartedOver() +
                                ", so it empties its last part whenever it reaches its limit on size. Let the user "
                                "that the program runs as write to that folder.";
    os::warnOnStderr(message);
    intake_->warn({.code = "keep-cut", .message = message});
  } else if (files.wasCutShort() && !std::exchange(hasWarnedOfSize_, true)) {
    intake_->warn({.code = "keep-cut",
                   .message = "The rolling capture has at times reached its limit on size, and then kept less of the "
                              "past than was asked for. Raise keepMegabytes, or record fewer calls."});
  }
}

// A service should not go unrecorded for weeks because its disk was full for a moment.
void Capture::warnOfInterruption(const std::string& cause) {
  if (!result_.failure.empty()) return;
  result_.failure = cause;
  os::warnOnStderr("the rolling capture is interrupted: " + cause +
                   ". It tries again each second. The program goes on.");
  intake_->warn({.code = "keep-cut", .message = "The rolling capture lost some calls: " + cause + "."});
}

Checkpoint Capture::takeCheckpoint() {
  Checkpoint checkpoint{.ticks = timeline_.latestTicks(),
                        .ns = timeline_.latestNs(),
                        .nsPerTick = timeline_.nsPerTick(),
                        .loopStuckNs = loopStuckNs_,
                        .drained = {},
                        .parked = parked_.progress(),
                        .spent = std::exchange(spentChannels_, {})};
  for (const ChannelDrain& drain : channels_) checkpoint.drained.push_back(Checkpoint::Drained::of(drain));
  return checkpoint;
}

// Until the checkpoint stands, the rings are the only place in which a reader would look for their records.
void Capture::pass(const Checkpoint& checkpoint) {
  const bool isWritten = file_ && file_->files().isOpen();
  if (box_) {
    const int error = file_ && isWritten ? box_->file().setCheckpoint(checkpoint.describe(file_->files())) : 0;
    // The rings are about to drop records that the last checkpoint needs, so it is withdrawn until the next round.
    if (!isWritten || error != 0) box_->file().withdrawCheckpoint();
    if (error != 0)
      warnOfBox("The black box " + box_->file().path() + " cannot be written (" + os::describeErrno(error) + ")");
  }
  for (const auto& [channel, position, turnedAfterNs] : checkpoint.drained) {
    channel->ring().release(position);
    if (box_ && (!channel->isInFiles() || box_->lacksEntries()))
      warnOfBox("The black box " + box_->file().path() + " has no room for a thread");
  }
  for (const uint32_t channel : checkpoint.spent) {
    if (box_) box_->dismiss(channel);
  }
}

void Capture::runRound(Occasion occasion, bool endsPart) {
  if (hasEnded_) return;  // a reader came just after the end
  hasEnded_ = occasion == Occasion::kEnd;
  if (occasion == Occasion::kPeriod) {
    parked_.takeFrom(channels_, [this](const auto& channel) {
      if (stacks_) stacks_->park(*channel);
    });
  }
  adoptChannels(hasEnded_);
  for (ChannelDrain& channel : channels_) channel.freeze();
  if (const int64_t jumpNs = timeline_.advance(ClockPair::take(clock_))) warnOfJump(jumpNs);

  const uint64_t nowNs = timeline_.latestNs();
  const bool isPeriod = occasion == Occasion::kPeriod;
  const bool isThorough = hasEnded_ || endsPart || (isPeriod && nowNs - thoroughAtNs_ >= kThoroughGapNs);
  if (isThorough) thoroughAtNs_ = nowNs;
  const sinks::Round round{.occasion = occasion, .nowNs = nowNs, .isThorough = isThorough, .endsPart = endsPart};
  sinks_.beginRound(round);
  for (const auto& source : sources_) source->gather(round, sinks_);
  for (const pid_t tid : threads_->justRan()) parked_.noteRun(tid);
  drainChannels(round);
  sinks_.endRound(round);
}

void Capture::drainChannels(const sinks::Round& round) {
  const bool logsOpenCalls = file_ && round.occasion != Occasion::kReading;
  loopStuckNs_ = 0;
  for (auto drain = channels_.begin(); drain != channels_.end();) {
    drain->drain(timeline_, round, sinks_);
    if (!file_) drain->channel()->ring().release(drain->position());
    if (!drain->isSpent()) loopStuckNs_ = std::max(loopStuckNs_, drain->mainLoopStuckNs());
    if (!hasEnded_ && !drain->isSpent()) {
      if (logsOpenCalls) openCalls_.addOpen(drain->openCalls(timeline_, OpenCallLog::kLongNs));
      ++drain;
      continue;
    }
    OpenCallLog::addLeft(drain->openCalls(timeline_, 0), round, sinks_);
    droppedFromRings_ += drain->dropped();
    spentChannels_.push_back(drain->channel()->number());
    drain = channels_.erase(drain);
  }
  if (logsOpenCalls) openCalls_.endRound(loopStuckNs_, round, sinks_);
}

void Capture::warnOfJump(int64_t jumpNs) {
  constexpr int kMostWarnings = 10;
  if (++jumps_ > kMostWarnings) return;
  const auto ms = [](auto ns) { return std::to_string(ns / 1'000'000) + " ms"; };
  intake_->warn({.code = "clock-jump",
                 .message = "The CPU's counter jumped " + std::string(jumpNs > 0 ? "ahead" : "back") + " by about " +
                            ms(std::max<int64_t>(std::abs(jumpNs), 1'000'000)) + ", " + ms(timeline_.latestNs()) +
                            " into the capture, as it does when a machine is suspended or migrated. The jump is "
                            "left out. Calls within 100 ms of it may be misplaced."});
}

void Capture::fail(const std::string& cause) {
  failed_ = true;
  if (file_) file_->files().close();
  if (box_) box_->remove();
  if (stacks_) stacks_->stop();
  // An interrupted rolling capture has given its cause already.
  if (result_.failure.empty()) os::warnOnStderr("the capture has stopped: " + cause + ". The program goes on.");
  result_.failure = cause;
}

}  // namespace framescope::session
