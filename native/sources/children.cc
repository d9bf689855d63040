#include "sources/children.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "os/clock.h"
#include "os/growth.h"
#include "os/resident.h"
#include "os/threads.h"
#include "sinks/json.h"

namespace framescope::sources {

namespace {

// A thread's ring holds 8 samples.
constexpr uint64_t kSamplesInTick = 5;
constexpr uint64_t kLongestTickNs = 50'000'000;
// A program starts most of its threads early, and a short one would be over before they were found.
constexpr uint64_t kYouthNs = 500'000'000;
constexpr uint64_t kYoungTickNs = 20'000'000;
constexpr uint64_t kLeastTimesGapNs = 100'000'000;
// The gap between two looks is at least this many times what the last one took.
constexpr uint64_t kGapPerCost = 200;
// A thread keeps its ring for `samples` samples, but for `longestNs` at most, or `idleNs` if it has never run.
constexpr struct {
  uint64_t samples = 3;
  uint64_t longestNs = 1'000'000'000;
  uint64_t idleNs = 200'000'000;
} kTurn;
// A child that has not appeared after this long was too short-lived, or never started.
constexpr uint64_t kParentsPatienceNs = 200'000'000;

}  // namespace

void ChildSource::expect(const producer::Spawn& spawn) {
  nowNs_ = os::monotonicNs();
  if (spawn.pid == 0) {
    waitingParents_[spawn.tid] = nowNs_;
  } else {
    add(spawn.pid, spawn.pid);
  }
}

void ChildSource::add(pid_t pid, pid_t child) {
  const auto [entry, isNew] = processes_.try_emplace(pid);
  if (!isNew) return;
  entry->second.child = child;
  entry->second.foundAtNs = nowNs_;
}

void ChildSource::findChildren() {
  std::erase_if(waitingParents_, [&](const auto& parent) {
    const std::vector<pid_t> children = os::childrenOf("self", parent.first);
    for (const pid_t pid : children) add(pid, pid);
    return nowNs_ - parent.second > kParentsPatienceNs;
  });
}

void ChildSource::look(pid_t pid, Process& process, bool areTimesDue) {
  const std::string folder = std::to_string(pid);
  const auto stat = os::readProcessStat(pid);
  process.hasEnded = !stat || stat->hasEnded() || (process.stat && process.stat->startTicks != stat->startTicks);
  if (!stat || process.hasEnded) return;
  const auto before = std::exchange(process.stat, stat);
  // A process that is just ending has no stack.
  if (!before || (stat->stackStart != 0 && before->stackStart != stat->stackStart) || before->name != stat->name) {
    const std::string path = os::readProcessLink(folder, "exe");
    const std::string program = path.empty() ? stat->name : path.substr(path.rfind('/') + 1);
    process.isNode = program == "node" || (!path.empty() && path == os::readProcessLink("self", "exe"));
    // After an exec, nothing tells whether a waiting sample is from the old program or the new one.
    process.sampler.reset();
    process.program = program;
    for (auto& [tid, thread] : process.threads) thread.isNew = thread.hasNews = true;
  }
  if (process.isNode) return;
  for (const pid_t descendant : os::childrenOf(folder, pid)) add(descendant, process.child);
  // A shell or a small tool never gets this far, and so costs next to nothing.
  if (stat->userNs + stat->kernelNs == 0) return;
  if (areTimesDue) process.peakBytes = std::max(process.peakBytes, os::readPeakBytes(pid));
  if (areTimesDue || process.threads.size() != stat->threads) lookAtThreads(pid, process, areTimesDue);
}

void ChildSource::lookAtThreads(pid_t pid, Process& process, bool areTimesDue) {
  const std::string folder = std::to_string(pid);
  for (const pid_t tid : os::listThreads(folder).value_or(std::vector<pid_t>())) {
    const auto [entry, isNew] = process.threads.try_emplace(tid);
    if (isNew) entry->second.number = numbering_.takeNumber();
  }
  for (auto& [tid, thread] : process.threads) {
    if (!areTimesDue && !thread.name.empty()) continue;
    const auto stat = os::readThreadStat(folder, tid);
    thread.hasEnded |= !stat;
    if (!stat || thread.hasEnded) continue;
    const uint64_t cpuNs = std::max(thread.cpuNs, stat->userNs + stat->kernelNs);
    thread.recentNs = cpuNs - std::exchange(thread.cpuNs, cpuNs);
    thread.turnNs += thread.recentNs;
    thread.hasNews |= std::exchange(thread.name, stat->name) != stat->name;
    thread.kernelNs = stat->kernelNs;
    wasAnyRunning_ |= stat->state == 'R';
    if (const auto ns = thread.recentNs > 0 ? os::threadRunQueueNs(folder, tid) : std::nullopt)
      numbering_.addRunQueueNs(os::growth(std::exchange(thread.runQueueNs, *ns), *ns));
  }
}

bool ChildSource::attach(stacks::ChildSampler& sampler, pid_t tid, Thread& thread) const {
  if (!sampler.attach(tid, thread.number)) return false;
  thread.turnNs = 0;
  thread.attachedAtNs = nowNs_;
  return true;
}

void ChildSource::attachNewThreads(pid_t pid, Process& process) {
  for (auto& [tid, thread] : process.threads) {
    if (thread.hasEnded && process.sampler) process.sampler->detach(tid);
    if (thread.hasEnded || !std::exchange(thread.isNew, false)) continue;
    if (!process.sampler) process.sampler = std::make_unique<stacks::ChildSampler>(pid, periodNs_);
    attach(*process.sampler, tid, thread);
  }
}

bool ChildSource::hasHadItsTurn(const Thread& thread) const {
  const uint64_t mostHeldNs = thread.cpuNs == 0 ? kTurn.idleNs : kTurn.longestNs;
  return thread.turnNs >= kTurn.samples * periodNs_ || nowNs_ - thread.attachedAtNs > mostHeldNs;
}

// A user may lock only a few rings. With more threads, a ring goes to the one that has run longest without one.
void ChildSource::takeTurns() {
  struct Seat {
    stacks::ChildSampler* sampler;
    pid_t tid;
    Thread* thread;
  };
  std::vector<Seat> waiting;
  std::vector<Seat> served;
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads) {
      if (!process.sampler || thread.hasEnded) continue;
      const Seat seat{.sampler = process.sampler.get(), .tid = tid, .thread = &thread};
      const bool isAttached = process.sampler->isAttached(tid);
      if (isAttached && hasHadItsTurn(thread)) served.push_back(seat);
      if (!isAttached && thread.turnNs > 0) waiting.push_back(seat);
    }
  }
  std::ranges::sort(waiting, std::greater(), [](const Seat& seat) { return seat.thread->turnNs; });
  std::ranges::sort(served, std::greater(), [](const Seat& seat) { return seat.thread->recentNs; });
  for (const auto& [sampler, tid, thread] : waiting) {
    if (attach(*sampler, tid, *thread)) continue;
    if (served.empty() || served.back().thread->recentNs >= thread->turnNs) return;
    served.back().sampler->detach(served.back().tid);
    served.back().thread->turnNs = 0;
    served.pop_back();
    if (!attach(*sampler, tid, *thread)) return;
  }
}

void ChildSource::lookAtAll(bool areTimesDue) {
  const uint64_t beforeNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0);
  findChildren();
  wasAnyRunning_ = false;
  for (auto& [pid, process] : processes_) {
    if (!process.hasEnded) look(pid, process, areTimesDue);
  }
  const uint64_t gapNs = kGapPerCost * (os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(beforeNs) - beforeNs);
  if (areTimesDue) {
    // The look stands for the time since the last one, or since the first of these children was found.
    uint64_t foundAtNs = nowNs_;
    for (const auto& [pid, process] : processes_) foundAtNs = std::min(foundAtNs, process.foundAtNs);
    if (wasAnyRunning_) numbering_.addChildrenBusyNs(nowNs_ - std::max(timesReadAtNs_, foundAtNs));
    timesReadAtNs_ = nowNs_;
    hasFreshTimes_ = true;
    timesDueNs_ = nowNs_ + std::max(kLeastTimesGapNs, gapNs);
  } else {
    lookDueNs_ = nowNs_ + (gapNs / 2);
  }
}

std::optional<uint64_t> ChildSource::tick(stacks::StackTable& table, std::vector<stacks::Sample>& samples,
                                          stacks::Sampler::Counts& counts) {
  if (processes_.empty() && waitingParents_.empty()) return std::nullopt;
  nowNs_ = os::monotonicNs();
  const bool areTimesDue = nowNs_ >= timesDueNs_;
  if (areTimesDue || nowNs_ >= lookDueNs_) lookAtAll(areTimesDue);
  uint64_t waitNs = waitingParents_.empty() ? 2 * kLongestTickNs : kYoungTickNs;
  for (auto& [pid, process] : processes_) {
    if (process.sampler) process.sampler->collect(table, samples, counts);
    if (process.hasEnded) process.sampler.reset();
    if (process.hasEnded || process.isNode) continue;
    attachNewThreads(pid, process);
    if (process.sampler) waitNs = std::min({waitNs, kLongestTickNs, kSamplesInTick * periodNs_});
    if (nowNs_ - process.foundAtNs < kYouthNs) waitNs = std::min(waitNs, kYoungTickNs);
  }
  if (areTimesDue) takeTurns();
  return waitNs;
}

void ChildSource::describe(const sinks::Round& round, const sinks::Sinks& sinks) {
  std::string times;
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads) {
      thread.hasEnded |= process.hasEnded || round.isLast();
      if (std::exchange(thread.hasNews, false) || thread.hasEnded) {
        sinks::JsonObject place;
        place.number("pid", pid).number("child", process.child).text("program", process.program);
        if (process.peakBytes > 0) place.number("peakBytes", process.peakBytes);
        sinks::JsonObject entry = ThreadSource::entryFor(thread.number, tid, thread.name, false, true);
        sinks.describe(entry.json("inChild", place.number("kernelNs", thread.kernelNs).str()).str(),
                       ThreadSource::topicOf(thread.number));
      }
      if (thread.cpuNs > thread.reportedCpuNs)
        sinks::appendVarints(times, {thread.number, thread.cpuNs - std::exchange(thread.reportedCpuNs, thread.cpuNs)});
      if (thread.hasEnded) sinks.forget(ThreadSource::topicOf(thread.number));
    }
    std::erase_if(process.threads, [](const auto& each) { return each.second.hasEnded; });
  }
  const uint64_t sinceNs = timesReportedAtNs_;
  if (std::exchange(hasFreshTimes_, false) || processes_.empty()) timesReportedAtNs_ = round.nowNs;
  std::erase_if(processes_, [](const auto& each) { return each.second.hasEnded; });
  if (times.empty()) return;
  std::string payload;
  sinks::appendVarints(payload, {round.nowNs - sinceNs});
  sinks.addBlock(sinks::BlockType::kThreadTimes, payload + times, round);
}

}  // namespace framescope::sources
