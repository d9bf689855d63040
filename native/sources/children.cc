#include "sources/children.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"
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
constexpr uint64_t kTurnNs = 500'000'000;
// A child that has not shown by then was too short, or never started.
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
    // Nothing tells of which of its two programs a waiting sample is.
    process.sampler.reset();
    process.program = program;
    for (auto& [tid, thread] : process.threads) thread.isNew = thread.hasNews = true;
  }
  if (process.isNode) return;
  for (const pid_t descendant : os::childrenOf(folder, pid)) add(descendant, process.child);
  // A shell or a small tool never gets this far, and so costs next to nothing.
  if (stat->userNs + stat->kernelNs == 0) return;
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
    thread.hasRun |= std::exchange(thread.cpuNs, cpuNs) < cpuNs;
    thread.hasNews |= std::exchange(thread.name, stat->name) != stat->name;
    thread.kernelNs = stat->kernelNs;
  }
}

void ChildSource::attachNewThreads(pid_t pid, Process& process) {
  for (auto& [tid, thread] : process.threads) {
    if (thread.hasEnded && process.sampler) process.sampler->detach(tid);
    if (thread.hasEnded || !std::exchange(thread.isNew, false)) continue;
    if (!process.sampler) process.sampler = std::make_unique<stacks::ChildSampler>(pid, periodNs_);
    thread.turns += process.sampler->attach(tid, thread.number) ? 1 : 0;
  }
}

// A user may lock only a few rings. If the busy threads are more than that, those with the fewest turns get them.
void ChildSource::takeTurns() {
  struct Seat {
    stacks::ChildSampler* sampler;
    pid_t tid;
    Thread* thread;
  };
  std::vector<Seat> busy;
  std::vector<Seat> idle;
  for (auto& [pid, process] : processes_) {
    for (auto& [tid, thread] : process.threads) {
      if (!process.sampler || thread.hasEnded) continue;
      (std::exchange(thread.hasRun, false) ? busy : idle).push_back({process.sampler.get(), tid, &thread});
    }
  }
  if (std::ranges::all_of(busy, [](const Seat& seat) { return seat.sampler->isAttached(seat.tid); })) return;
  turnsDueNs_ = nowNs_ + kTurnNs;
  for (const auto& seats : {idle, busy}) {
    for (const Seat& seat : seats) seat.sampler->detach(seat.tid);
  }
  std::ranges::stable_sort(busy, {}, [](const Seat& seat) { return seat.thread->turns; });
  for (const auto& [sampler, tid, thread] : busy) {
    if (!sampler->attach(tid, thread->number)) break;
    ++thread->turns;
  }
}

std::optional<uint64_t> ChildSource::tick(stacks::StackTable& table, std::vector<stacks::Sample>& samples,
                                          stacks::Sampler::Counts& counts) {
  if (processes_.empty() && waitingParents_.empty()) return std::nullopt;
  nowNs_ = os::monotonicNs();
  const bool areTimesDue = nowNs_ >= timesDueNs_;
  if (areTimesDue || nowNs_ >= lookDueNs_) {
    const uint64_t beforeNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0);
    findChildren();
    for (auto& [pid, process] : processes_) {
      if (!process.hasEnded) look(pid, process, areTimesDue);
    }
    const uint64_t gapNs = kGapPerCost * (os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(beforeNs) - beforeNs);
    if (areTimesDue) {
      hasFreshTimes_ = true;
      timesDueNs_ = nowNs_ + std::max(kLeastTimesGapNs, gapNs);
    } else {
      lookDueNs_ = nowNs_ + (gapNs / 2);
    }
  }
  uint64_t waitNs = waitingParents_.empty() ? 2 * kLongestTickNs : kYoungTickNs;
  for (auto& [pid, process] : processes_) {
    if (process.sampler) process.sampler->collect(table, samples, counts);
    if (process.hasEnded) process.sampler.reset();
    if (process.hasEnded || process.isNode) continue;
    attachNewThreads(pid, process);
    if (process.sampler) waitNs = std::min({waitNs, kLongestTickNs, kSamplesInTick * periodNs_});
    if (nowNs_ - process.foundAtNs < kYouthNs) waitNs = std::min(waitNs, kYoungTickNs);
  }
  if (areTimesDue && nowNs_ >= turnsDueNs_) takeTurns();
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
