#include "session/capture.h"

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "os/alarm.h"
#include "os/file.h"
#include "sources/children.h"
#include "sources/journeys.h"
#include "sources/limits.h"
#include "sources/memory.h"
#include "sources/notes.h"
#include "sources/stages.h"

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
      result_{.path = options.path, .dropped = 0, .wantsCsv = options.wantsCsv, .failure = ""},
      timeline_(ClockPair::take(clock_)),
      pipes_(std::make_shared<sources::PipeSource>(*intake_)),
      // The threads come first, because every series refers to one.
      sources_{threads_,
               pipes_,
               std::make_shared<sources::MemorySource>(*intake_, options.memoryGauges),
               std::make_shared<sources::StageSource>(*intake_),
               std::make_shared<sources::NoteSource>(*intake_),
               std::make_shared<sources::ChildrenSource>(),
               std::make_shared<sources::LimitSource>(*intake_),
               std::make_shared<sources::JourneySource>()} {
  // A first rate, from 20 µs, lets the first round tell a jump. That round measures a better one.
  constexpr uint64_t kFirstRateNs = 20'000;
  while (os::monotonicNs() - timeline_.originNs() < kFirstRateNs) continue;
  timeline_.advance(ClockPair::take(clock_));
  if (options.history) sinks_.attach(live_.emplace(*options.history));
  if (options.path.empty()) return;
  // It adds its blocks at the end of a round, so it comes before the file.
  if (options.stacks) startStacks(*options.stacks);
  sinks_.attach(file_.emplace(options.path, timeline_.originNs(), options.process));
}

void Capture::startStacks(const sources::StackOptions& options) {
  try {
    const auto toNs = [this](uint64_t ticks) { return timeline_.toNs(ticks); };
    stacks_ = std::make_unique<sources::StackSource>(options, *threads_, sinks_, timeline_.originNs(), toNs);
    sinks_.attach(*stacks_);
    intake_->showOpenCalls();
    // From its next wait on, the service thread hears alarms.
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
    adoptChannels();
    stacks_->lookAtThreads(nowNs);
  }
  const auto tickNs = stacks_->tick();
  return tickNs && waitNs ? std::min(tickNs, waitNs) : std::max(tickNs, waitNs);
}

void Capture::adoptChannels() {
  for (auto& channel : intake_->takeChannels()) {
    if (stacks_) stacks_->watch(channel);
    channels_.emplace_back(std::move(channel));
  }
}

void Capture::warnIfStuck() {
  // Our own timer turns an idle loop four times a second.
  constexpr uint64_t kStuckNs = 500'000'000;
  const std::scoped_lock lock(roundMutex_);
  runRound(Occasion::kReading);
  for (const ChannelDrain& channel : channels_) {
    if (channel.mainLoopStuckNs() < kStuckNs) continue;
    intake_->warn(
        {.code = "stuck",
         .message = "When a signal ended the program, its event loop had not turned for at least " +
                    std::to_string(channel.mainLoopStuckNs() / 1'000'000) +
                    " ms. That stall is in no table, but its functions are among the hottest of all threads."});
  }
}

CaptureResult Capture::finish() {
  drainAndWrite(Occasion::kEnd);
  if (file_) file_->close();
  const std::scoped_lock lock(roundMutex_);
  result_.dropped = droppedFromRings_ + (file_ ? file_->lostRecords() : 0);
  return result_;
}

uint64_t Capture::readLive(const std::function<void(const sinks::KeptMetric&)>& visit) {
  const std::scoped_lock lock(roundMutex_);
  // Behind a stalled disk, the rings then fill up as they would without readers.
  if (!file_ || !file_->isFarBehind()) runRound(Occasion::kReading);
  if (live_) std::ranges::for_each(live_->metrics(), visit);
  return timeline_.latestNs();
}

void Capture::drainAndWrite(Occasion occasion) {
  {
    const std::scoped_lock lock(roundMutex_);
    runRound(occasion);
  }
  if (const std::string failure = file_ ? file_->write() : ""; !failure.empty()) fail(failure);
}

void Capture::runRound(Occasion occasion) {
  if (hasEnded_) return;  // a reader came just after the end
  hasEnded_ = occasion == Occasion::kEnd;
  adoptChannels();
  for (ChannelDrain& channel : channels_) channel.freeze();
  if (const int64_t jumpNs = timeline_.advance(ClockPair::take(clock_))) warnOfJump(jumpNs);

  const uint64_t nowNs = timeline_.latestNs();
  const bool isThorough = hasEnded_ || (occasion == Occasion::kPeriod && nowNs - thoroughAtNs_ >= kThoroughGapNs);
  if (isThorough) thoroughAtNs_ = nowNs;
  const sinks::Round round{.occasion = occasion, .nowNs = nowNs, .isThorough = isThorough};
  for (const auto& source : sources_) source->gather(round, sinks_);
  for (auto channel = channels_.begin(); channel != channels_.end();) {
    channel->drain(timeline_, round, sinks_);
    const bool isDone = hasEnded_ || channel->isSpent();
    if (isDone) droppedFromRings_ += channel->dropped();
    channel = isDone ? channels_.erase(channel) : std::next(channel);
  }
  sinks_.endRound(round);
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
  if (file_) file_->close();
  if (stacks_) stacks_->stop();
  result_.failure = cause;
  os::warnOnStderr("the capture has stopped: " + cause + ". The program goes on.");
}

}  // namespace framescope::session
