#include "stacks/sampler.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/immortal.h"
#include "os/service_thread.h"
#include "os/threads.h"

namespace framescope::stacks {

namespace {

// Every second tick falls together with the drain's round. A small ring holds 8 samples, and a large one 18.
constexpr uint64_t kLongestTickGapNs = 50'000'000;
constexpr uint64_t kHurriedTickGapNs = 8'000'000;
// Short, since a sleeping thread gets one sample for each look.
constexpr uint64_t kSleeperTickGapNs = 3'000'000;
constexpr uint64_t kSamplesInTick = 5;
constexpr size_t kBusySamples = 3;
// Threads are listed again when their number changes, and this often in case one began as another ended.
constexpr uint64_t kRelistGapNs = 1'000'000'000;
// A loop that has neither turned nor begun a frame for this long may be heading for a stall.
constexpr uint64_t kStuckNs = 40'000'000;
// A call has enough samples after this long at the hurried pace. That pace gets at most `kHurryShare` of the time.
constexpr uint64_t kLongestHurryNs = 200'000'000;
constexpr double kHurryShare = 0.03;

}  // namespace

Sampler::Sampler(uint32_t frequency, ThreadNumbering numberThread)
    : periodNs_(1'000'000'000 / frequency),
      tickNs_(std::min(kLongestTickGapNs, kSamplesInTick * periodNs_)),
      numberThread_(std::move(numberThread)),
      inbox_(os::immortal<CodeNews>().subscribe()),
      tickedAtNs_(os::monotonicNs()) {
  followThreads(tickedAtNs_, {});
}

void Sampler::attach(pid_t tid, Thread& thread, PerfProbe::Room room) {
  const bool isNew = !thread.probes;
  const SampledThread& probes = thread.probes.emplace(tid, periodNs_, room, *pool_);
  counts_.isKernelHidden |= probes.perf() != nullptr && !probes.perf()->seesKernel();
  if (!isNew) return;
  if (probes.perf() != nullptr)
    ++counts_.byPerf;
  else if (probes.isSampled())
    ++counts_.byTimer;
  else if (os::threadCpuNs(tid))
    ++counts_.unsampled;
}

std::optional<std::vector<pid_t>> Sampler::findThreads(std::span<const Activity> activities) {
  // /proc may be missing, or be that of another PID namespace. A list can also fail for want of a descriptor.
  auto tids = os::listThreads();
  if (tids ? std::ranges::binary_search(*tids, pid_) : os::countThreads() != 0) return tids;
  counts_.areThreadsHidden = true;
  std::vector known{pid_};
  for (const Activity& activity : activities) known.push_back(activity.tid);
  std::ranges::sort(known);
  return known;
}

void Sampler::followThreads(uint64_t nowNs, std::span<const Activity> activities) {
  countedAtNs_ = nowNs;
  const size_t count = os::countThreads();
  if (std::exchange(listedThreads_, count) == count && nowNs - listedAtNs_ < kRelistGapNs) return;
  listedAtNs_ = nowNs;
  const auto tids = findThreads(activities);
  if (!tids) return;
  const auto hasEnded = [&](const auto& known) { return !std::ranges::binary_search(*tids, known.first); };
  std::erase_if(threads_, hasEnded);
  if (!counts_.areThreadsHidden) std::erase_if(parked_, hasEnded);
  for (const pid_t tid : *tids) {
    if (tid == os::ServiceThread::runningTid() || threads_.contains(tid) || parked_.contains(tid)) continue;
    Thread& thread = threads_[tid];
    thread.number = numberThread_(tid);
    thread.tid = tid;
    attach(tid, thread, tid == pid_ ? PerfProbe::Room::kLarge : PerfProbe::Room::kSmall);
  }
}

void Sampler::unpark(pid_t tid) {
  auto node = parked_.extract(tid);
  if (!node) return;
  if (auto& watch = node.mapped().watch) watch->progressedAtNs = tickedAtNs_;
  threads_.insert(std::move(node));
}

uint64_t Sampler::tick(std::span<const Activity> activities) {
  // This comes first, because a thread that has ended leaves its last samples behind.
  collect();
  const uint64_t nowNs = os::monotonicNs();
  const uint64_t passedNs = nowNs - std::exchange(tickedAtNs_, nowNs);
  const bool hasStranger =
      std::ranges::any_of(activities, [&](const auto& one) { return !threads_.contains(one.tid); });
  if (hasStranger) listedAtNs_ = 0;
  if (hasStranger || nowNs - countedAtNs_ >= kLongestTickGapNs / 2) followThreads(nowNs, activities);
  hurryCreditNs_ = std::min(kMostHurryCreditNs, hurryCreditNs_ + (kHurryShare * static_cast<double>(passedNs)));
  uint64_t gapNs = activities.empty() || nowNs - helperRanAtNs_ < 2 * tickNs_ ? tickNs_ : 2 * tickNs_;
  for (const Activity& activity : activities) {
    if (const auto found = threads_.find(activity.tid); found != threads_.end())
      gapNs = std::min(gapNs, attend(activity, found->second, passedNs));
  }
  return gapNs;
}

void Sampler::retrySleepProbe(pid_t tid, Watch& watch) {
  watch.probe = SleepProbe(tid);
  if (watch.probe.isAvailable() || counts_.areThreadsHidden || !os::threadCpuNs(tid)) return;
  ++counts_.sleepsUnseen;
  counts_.sleepsError = watch.probe.error();
}

uint64_t Sampler::attend(const Activity& activity, Thread& thread, uint64_t passedNs) {
  const bool isNew = !thread.watch;
  Watch& watch = isNew ? thread.watch.emplace(activity.tid) : *thread.watch;
  if (isNew && activity.tid != pid_) attach(activity.tid, thread, PerfProbe::Room::kLarge);
  // A failure counts only at the second look, since a thread that is just ending has no file either.
  if (++watch.looks == 2 && !watch.probe.isAvailable()) retrySleepProbe(activity.tid, watch);

  const auto& ageNs = activity.callAgeNs;
  const auto sleep = watch.probe.look();
  // spawnSync waits in epoll too, on a descriptor of its own.
  const bool isIdle = sleep && sleep->polledFd && !ageNs && (activity.pollFd < 0 || sleep->polledFd == activity.pollFd);
  if (sleep && !isIdle) sampleSleep(thread, *sleep, passedNs);

  const bool hasNewFrames = std::exchange(watch.frames, activity.frames) != activity.frames;
  const bool hasProgressed = std::exchange(watch.loopTurns, activity.loopTurns) != activity.loopTurns || hasNewFrames;
  if (isNew || isIdle || hasProgressed || !watch.probe.isAvailable()) watch.progressedAtNs = tickedAtNs_;
  // A long call in which other frames come and go is not stuck.
  const bool isOverdue = ageNs ? *ageNs > activity.patienceNs && (!hasProgressed || *ageNs <= passedNs + kStuckNs)
                               : (sleep && !isIdle) || tickedAtNs_ - watch.progressedAtNs >= kStuckNs;
  const Pace pace = paceOf(watch, isOverdue, hasProgressed, ageNs.has_value());
  if (thread.probes) thread.probes->setPace(pace);
  if (pace == Pace::kHurried) {
    const uint64_t gapNs = sleep ? kSleeperTickGapNs : kHurriedTickGapNs;
    hurryCreditNs_ -= static_cast<double>(gapNs);
    return gapNs;
  }
  // Looks again when the call is due, since its thread's alarm may have been set for a shorter call inside it.
  if (ageNs && !isOverdue && !hasProgressed) return activity.patienceNs - *ageNs + 1;
  // While frames keep coming, their alarm stands in for every second look.
  return hasNewFrames && !isNew && !isOverdue && !isIdle ? 2 * tickNs_ : tickNs_;
}

Pace Sampler::paceOf(Watch& watch, bool isOverdue, bool hasProgressed, bool isInCall) const {
  const bool isNews = !std::exchange(watch.wasOverdue, isOverdue) || hasProgressed;
  if (!isOverdue) return Pace::kOrdinary;
  // Half the credit is kept for frames, since a thread that has none may just be waiting for work.
  const bool isAffordable = hurryCreditNs_ > (isInCall ? 0 : kMostHurryCreditNs / 2);
  if (isNews) watch.hurriedUntilNs = isAffordable ? tickedAtNs_ + kLongestHurryNs : 0;
  return tickedAtNs_ < watch.hurriedUntilNs ? Pace::kHurried : Pace::kOverdue;
}

void Sampler::sampleSleep(Thread& thread, const SleepProbe::Sleep& sleep, uint64_t passedNs) {
  if (!thread.watch) return;
  Watch& watch = *thread.watch;
  if (watch.sleep == sleep) {
    addSample(thread, tickedAtNs_, passedNs, ThreadState::kAsleep, watch.sleepStack);
    return;
  }
  const uint64_t timeNs = os::monotonicNs();
  const auto bytes = sleeperCopier_.copy(sleep.sp, kMostStackBytes, 0);
  if (watch.probe.look() != sleep) return;  // it woke while its stack was copied
  catchUpWithCode();
  unwinder_.code().advanceTo(timeNs);
  watch.sleep = sleep;
  watch.sleepStack = table_.numberOf(unwinder_.walk({.pc = sleep.pc, .sp = sleep.sp}, StackCopy::of(bytes)));
  // After a late tick, nothing says that it slept here all the while.
  addSample(thread, timeNs, std::min(passedNs, 2 * kLongestTickGapNs), ThreadState::kAsleep, watch.sleepStack);
}

void Sampler::addSample(const Thread& thread, uint64_t timeNs, uint64_t weightNs, ThreadState state, uint32_t stack) {
  if (stack == 0) {
    ++counts_.lost;
    return;
  }
  samples_.push_back({.timeNs = timeNs,
                      .weightNs = weightNs,
                      .thread = thread.number,
                      .tid = thread.tid,
                      .stack = stack,
                      .state = state,
                      .isOfScript = thread.watch.has_value()});
}

uint32_t Sampler::numberOfHooked(const Registers& registers, const StackCopy& stack) {
  Walk walk = unwinder_.walk(registers, stack);
  const Module* own = unwinder_.memory().holding(registers.pc);
  const auto isCaller = [own](const Frame& frame) { return frame.module != own; };
  walk.frames.erase(walk.frames.begin(), std::ranges::find_if(walk.frames, isCaller));
  return table_.numberOf(walk);
}

void Sampler::replaceTable(StackTable table) {
  table_ = std::move(table);
  for (auto* threads : {&threads_, &parked_}) {
    for (auto& [tid, thread] : *threads) {
      if (thread.watch) thread.watch->sleep.reset();
    }
  }
}

void Sampler::catchUpWithCode() {
  unwinder_.refresh();
  unwinder_.code().expect(os::immortal<CodeNews>().take(*inbox_));
}

void Sampler::collect() {
  const uint64_t startNs = os::monotonicNs();
  snapshots_.clear();
  counts_.lost += pool_->take(snapshots_);
  for (auto& [tid, thread] : threads_) {
    if (thread.probes && thread.probes->perf() != nullptr) counts_.lost += thread.probes->perf()->take(snapshots_);
  }
  catchUpWithCode();
  std::ranges::sort(snapshots_, {}, &Snapshot::timeNs);
  size_t helperSamples = 0;
  for (Snapshot& snapshot : snapshots_) {
    unpark(snapshot.tid);
    const auto found = threads_.find(snapshot.tid);
    if (found == threads_.end()) continue;
    Thread& thread = found->second;
    const uint64_t weightNs = thread.probes ? thread.probes->weigh(snapshot, unwinder_.memory()) : 0;
    if (weightNs == 0) continue;
    if (!thread.watch && ++helperSamples >= kBusySamples) helperRanAtNs_ = startNs;
    unwinder_.code().advanceTo(snapshot.timeNs);
    const uint32_t stack = table_.numberOf(unwinder_.walk(snapshot.registers, snapshot.stack));
    addSample(thread, snapshot.timeNs, weightNs, snapshot.state, stack);
  }
  unwinder_.code().advanceTo(startNs);
  pool_->release();
  for (auto& [tid, thread] : threads_) {
    if (thread.probes && thread.probes->perf() != nullptr) thread.probes->perf()->release();
  }
}

}  // namespace framescope::stacks
