#include "producer/pool_ledger.h"

#include <algorithm>
#include <utility>

namespace framescope::producer {

namespace {

// Jobs beyond this many go unseen until there is room again.
constexpr size_t kMostJobs = 1U << 17U;
// How far into the queue to search. A job that begins is near its head, behind only just taken or cancelled jobs.
constexpr size_t kMostLooks = 2048;
constexpr size_t kMostShifts = 4096;
// A job is larger than this, and holds libuv's request within it.
constexpr uint64_t kLeastJobBytes = 144;

// The words are other functions' frames, which a sanitizer would not let us read.
[[gnu::no_sanitize_address, gnu::noinline]] bool pointInto(std::span<const uint64_t> words, uint64_t job) {
  const uint64_t* const first = words.data();
  for (size_t index = 0; index < words.size(); ++index) {
    if (first[index] - job < kLeastJobBytes) return true;
  }
  return false;
}

void noteBehind(Job& job, const Job& earlier) {
  if (earlier.endedNs <= job.queuedNs) return;
  job.behindName = earlier.name;
  job.behind = earlier.call;
}

}  // namespace

void PoolLedger::setSizes(uint32_t least, uint32_t most) {
  const std::scoped_lock lock(mutex_);
  mostSize_ = most;
  leastSize_ = least;
}

uint32_t PoolLedger::size() const { return workers_.size() > leastSize_ ? mostSize_ : leastSize_.load(); }

void PoolLedger::passTime(uint64_t nowNs) {
  // Two threads may take the lock in another order than they read the clock.
  if (nowNs <= totalsAtNs_) return;
  const uint64_t ns = nowNs - std::exchange(totalsAtNs_, nowNs);
  if (jobs_.empty()) return;
  totals_.runningNs += busy_ * ns;
  (busy_ > 0 ? totals_.busyNs : totals_.untimedNs) += ns;
  if (busy_ < size() || queue_.empty()) return;
  totals_.queuedNs += queue_.size() * ns;
  totals_.backlogNs += ns;
}

PoolLedger::Totals PoolLedger::totalsAt(uint64_t nowNs) {
  const std::scoped_lock lock(mutex_);
  passTime(nowNs);
  return totals_;
}

void PoolLedger::leaveQueue(Entry& entry) {
  if (entry.inQueue) queue_.erase(*entry.inQueue);
  entry.inQueue.reset();
}

void PoolLedger::queue(uint64_t id, const Job& job) {
  const std::scoped_lock lock(mutex_);
  passTime(job.queuedNs);
  if (jobs_.size() >= kMostJobs) return;
  Entry& entry = jobs_[id];
  leaveQueue(entry);
  entry.job = job;
  const bool isFull = busy_ + queue_.size() >= size();
  if (isFull && leastSize_ == mostSize_) fullSize_ = mostSize_;
  if (job.isTimed || isFull) entry.inQueue = queue_.insert(queue_.end(), id);
}

// A job that Node does not time is taken to begin as soon as a thread is free for it.
void PoolLedger::beginUntimedJobs(const Worker& worker, uint64_t nowNs) {
  while (!queue_.empty()) {
    Entry& entry = jobs_[queue_.front()];
    if (entry.job.isTimed) return;
    entry.job.begunNs = nowNs;
    noteBehind(entry.job, worker.job);
    leaveQueue(entry);
  }
}

uint64_t PoolLedger::begin(pid_t tid, std::span<const uint64_t> words, uint64_t nowNs) {
  const std::scoped_lock lock(mutex_);
  passTime(nowNs);
  Worker& worker = workers_[tid];
  if (!std::exchange(worker.isBusy, true)) ++busy_;
  beginUntimedJobs(worker, nowNs);
  size_t looks = 0;
  const auto found = std::ranges::find_if(
      queue_, [&](uint64_t id) { return ++looks > kMostLooks || (jobs_[id].job.isTimed && pointInto(words, id)); });
  worker.id = found != queue_.end() && looks <= kMostLooks ? *found : 0;
  if (worker.id == 0) {
    worker.job = {};
    return 0;
  }
  Entry& entry = jobs_[worker.id];
  leaveQueue(entry);
  entry.job.begunNs = nowNs;
  entry.job.tid = tid;
  noteBehind(entry.job, worker.job);
  worker.job = entry.job;
  if (busy_ < size()) beginUntimedJobs({}, nowNs);
  return worker.id;
}

void PoolLedger::end(pid_t tid, uint64_t nowNs) {
  const std::scoped_lock lock(mutex_);
  passTime(nowNs);
  Worker& worker = workers_[tid];
  if (std::exchange(worker.isBusy, false)) --busy_;
  worker.job.endedNs = nowNs;
  const auto found = jobs_.find(std::exchange(worker.id, 0));
  if (found != jobs_.end() && found->second.job.tid == tid) {
    found->second.job.endedNs = nowNs;
    if (worker.job.library != nullptr)
      shifts_.push_back({.library = worker.job.library, .tid = tid, .fromNs = worker.job.begunNs, .untilNs = nowNs});
    if (shifts_.size() > kMostShifts) shifts_.pop_front();
  }
  beginUntimedJobs(worker, nowNs);
}

std::optional<Job> PoolLedger::deliver(uint64_t id, uint64_t nowNs) {
  const std::scoped_lock lock(mutex_);
  passTime(nowNs);
  auto node = jobs_.extract(id);
  if (!node) return std::nullopt;
  leaveQueue(node.mapped());
  return node.mapped().job;
}

void PoolLedger::clear() {
  const std::scoped_lock lock(mutex_);
  jobs_.clear();
  queue_.clear();
  shifts_.clear();
  for (auto& [tid, worker] : workers_) worker = {};
  busy_ = 0;
}

std::vector<PoolLedger::Shift> PoolLedger::shiftsSince(uint64_t sinceNs) {
  const std::scoped_lock lock(mutex_);
  const auto first = std::ranges::partition_point(shifts_, [&](const Shift& shift) { return shift.untilNs < sinceNs; });
  std::vector<Shift> shifts(first, shifts_.end());
  for (const auto& [tid, worker] : workers_) {
    if (worker.isBusy && worker.job.library != nullptr)
      shifts.push_back(
          {.library = worker.job.library, .tid = tid, .fromNs = worker.job.begunNs, .untilNs = UINT64_MAX});
  }
  return shifts;
}

}  // namespace framescope::producer
