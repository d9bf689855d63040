#include "sources/threads.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "os/clock.h"
#include "os/growth.h"
#include "os/immortal.h"
#include "os/service_thread.h"
#include "os/thread_names.h"
#include "os/threads.h"

namespace framescope::sources {

namespace {

// While a thread is this busy, times are written in every round, so that a reader can tell who ran during a call.
constexpr uint64_t kBusyNs = 10'000'000;
constexpr uint64_t kRecentSightings = 10;
// A thread that has run for less than this may have its time put down to a later round.
constexpr int64_t kMostUnexplainedNs = 200'000;

std::vector<pid_t> programThreads() {
  auto tids = os::listThreads().value_or(std::vector<pid_t>());
  std::erase(tids, os::ServiceThread::runningTid());
  return tids;
}

}  // namespace

ThreadSource::ThreadSource() {
  for (const pid_t tid : programThreads()) find(tid);
  for (const auto& name : os::immortal<os::ThreadNames>().living()) rename(name.tid, name.full);
  for (auto& [tid, thread] : threads_) thread.reportedCpuNs = thread.cpuNs;
  if (measureRunQueueNs()) runQueueNs_ = 0;
}

std::optional<uint64_t> ThreadSource::measureRunQueueNs() {
  // A thread that has hardly run is not worth a read. Its wait shows once it has run more.
  constexpr uint64_t kLeastRunNs = 1'000'000;
  std::vector<pid_t> ran;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [tid, thread] : threads_) {
      if (thread.cpuNs >= thread.cpuNsAtRunQueue + kLeastRunNs) ran.push_back(tid);
    }
  }
  for (const pid_t tid : ran) {
    const auto ns = os::threadRunQueueNs("self", tid);
    const std::scoped_lock lock(mutex_);
    const auto found = threads_.find(tid);
    if (!ns || found == threads_.end()) continue;
    Thread& thread = found->second;
    thread.cpuNsAtRunQueue = thread.cpuNs;
    runQueueNs_ = runQueueNs_.value_or(0) + os::growth(std::exchange(thread.runQueueNs, *ns), *ns);
  }
  const std::scoped_lock lock(mutex_);
  return runQueueNs_;
}

void ThreadSource::addRunQueueNs(uint64_t ns) {
  const std::scoped_lock lock(mutex_);
  runQueueNs_ = runQueueNs_.value_or(0) + ns;
}

ThreadSource::Thread& ThreadSource::find(pid_t tid) {
  const auto [entry, isNew] = threads_.try_emplace(tid);
  if (isNew) {
    entry->second.id = nextId_++;
    entry->second.name = os::readOsName(tid).value_or("");
    entry->second.cpuNs = os::threadCpuNs(tid).value_or(0);
  }
  return entry->second;
}

uint32_t ThreadSource::numberOf(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  return find(tid).id;
}

uint32_t ThreadSource::takeNumber() {
  const std::scoped_lock lock(mutex_);
  return nextId_++;
}

void ThreadSource::rename(pid_t tid, const std::string& fullName, bool isChosen) {
  const std::scoped_lock lock(mutex_);
  Thread& thread = find(tid);
  thread.name = fullName;
  thread.named = isChosen;
  thread.isRenamed = thread.hasNews = true;
}

std::string ThreadSource::entryOf(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  return describe(tid, find(tid), false);
}

void ThreadSource::noteLeaving(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  Thread& thread = find(tid);
  thread.cpuNs = os::threadCpuNs(tid).value_or(thread.cpuNs);
  thread.leaving = true;
}

bool ThreadSource::isDue(const sinks::Round& round) {
  const std::scoped_lock lock(mutex_);
  const bool isPeriod = round.occasion == sinks::Round::Occasion::kPeriod;
  return round.isThorough || describedIds_ < nextId_ || (isPeriod && round.nowNs - lookedAtNs_ >= kOncePerPeriodNs);
}

void ThreadSource::readClock(pid_t tid, Thread& thread) {
  const auto cpuNs = os::threadCpuNs(tid);
  thread.hasEnded = !cpuNs;
  if (!cpuNs || std::exchange(thread.cpuNs, *cpuNs) == *cpuNs) return;
  thread.ranAtSighting = thread.sightings;
  justRan_.push_back(tid);
}

// The process's CPU time, minus that of all living threads as they were last read.
int64_t ThreadSource::unexplainedNs() const {
  const uint64_t ownNs = os::threadCpuNs(os::ServiceThread::runningTid()).value_or(0);
  uint64_t ns = os::readClock(CLOCK_PROCESS_CPUTIME_ID).value_or(0) - ownNs;
  for (const auto& [tid, thread] : threads_) ns -= thread.hasEnded ? 0 : thread.cpuNs;
  return static_cast<int64_t>(ns);
}

// Reads only the threads that ran lately. True if those account for all that the process has done meanwhile.
bool ThreadSource::readRecentThreads() {
  const size_t count = os::countThreads();
  const std::scoped_lock lock(mutex_);
  if (count != threads_.size() + 1) return false;
  for (auto& [tid, thread] : threads_) {
    if (thread.sightings - thread.ranAtSighting <= kRecentSightings) readClock(tid, thread);
    if (thread.hasEnded) return false;
  }
  return std::abs(unexplainedNs() - unexplainedNs_) < kMostUnexplainedNs;
}

void ThreadSource::readAllThreads() {
  const auto tids = programThreads();
  const std::scoped_lock lock(mutex_);
  for (const pid_t tid : tids) find(tid);
  for (auto& [tid, thread] : threads_) readClock(tid, thread);
  unexplainedNs_ = unexplainedNs();
}

void ThreadSource::gather(const sinks::Round& round, const sinks::Sinks& sinks) {
  justRan_.clear();
  if (!isDue(round)) return;
  if (round.isThorough || !readRecentThreads()) readAllThreads();
  const std::scoped_lock lock(mutex_);
  std::string times;
  const auto isBusy = [](const auto& each) { return each.second.cpuNs >= each.second.reportedCpuNs + kBusyNs; };
  const bool areAllDue = round.isThorough || std::ranges::any_of(threads_, isBusy);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const pid_t tid = entry->first;
    Thread& thread = entry->second;
    // Threads that name themselves do so just after they start.
    if (++thread.sightings == 2 && !thread.isRenamed) {
      const std::string name = os::readOsName(tid).value_or(thread.name);
      thread.hasNews |= name != thread.name;
      thread.name = name;
    }
    const bool endedUnseen = thread.hasEnded && !thread.leaving;
    if (std::exchange(thread.hasNews, false) || endedUnseen)
      sinks.describe(describe(tid, thread, endedUnseen), topicOf(thread.id));
    if (thread.hasEnded) sinks.forget(topicOf(thread.id));
    // Every thread's first time is reported at once, so that a capture which is killed early has some.
    const bool isTimeDue = areAllDue || thread.hasEnded || thread.sightings == 1;
    if (isTimeDue && thread.cpuNs > thread.reportedCpuNs)
      sinks::appendVarints(times, {thread.id, thread.cpuNs - std::exchange(thread.reportedCpuNs, thread.cpuNs)});
    entry = thread.hasEnded ? threads_.erase(entry) : std::next(entry);
  }
  if (!times.empty()) {
    std::string payload;
    sinks::appendVarints(payload, {round.nowNs - timesReportedAtNs_});
    sinks.addBlock(sinks::BlockType::kThreadTimes, payload + times, round);
  }
  if (areAllDue) timesReportedAtNs_ = round.nowNs;
  describedIds_ = nextId_;
  lookedAtNs_ = round.nowNs;
}

sinks::JsonObject ThreadSource::entryFor(uint32_t id, pid_t tid, const std::string& name, bool named,
                                         bool endedUnseen) {
  sinks::JsonObject entry;
  entry.text("type", "thread").number("id", id).number("tid", tid).text("name", name);
  entry.flag("named", named).flag("endedUnseen", endedUnseen);
  return entry;
}

std::string ThreadSource::describe(pid_t tid, const Thread& thread, bool endedUnseen) {
  return entryFor(thread.id, tid, thread.name, thread.named, endedUnseen).str();
}

}  // namespace framescope::sources
