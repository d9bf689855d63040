#include "counters/running_threads.h"

#include <algorithm>
#include <mutex>

#include "os/clock.h"
#include "os/immortal.h"
#include "os/threads.h"

namespace framescope::counters {

ThreadDiary::ThreadDiary(pid_t tid) : tid_(tid) {
  constexpr Counter kNothing{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .excludeKernel = true};
  event_ =
      MappedEvent::create(Group({&kNothing, 1}, {.tid = tid, .records = GroupOptions::Records::kSwitchesAndBirths}),
                          MappedEvent::Extent::kStateAndRing);
  // Until its first record, only /proc can tell whether it is running.
  if (event_ && !os::isRunning(tid)) restsAt_ = 0;
}

ThreadDiary::News ThreadDiary::catchUp() {
  if (!event_) return {.isRunning = true, .mayHaveBirths = false};
  const uint64_t head = event_->head();
  const uint64_t from = readUpTo_.load(std::memory_order_relaxed);
  // A switch's record is only a header. Any other record, or one that was overwritten, may tell of a birth.
  bool hasOthers = head - from >= event_->ringBytes();
  for (uint64_t at = from; at < head && !hasOthers; at += sizeof(perf_event_header))
    hasOthers = event_->headerAt(at).type != PERF_RECORD_SWITCH;
  const perf_event_header last = event_->headerAt(head - sizeof(perf_event_header));
  hasOthers = hasOthers || event_->head() - from >= event_->ringBytes();
  const bool hasLeft = head > 0 && last.type == PERF_RECORD_SWITCH && last.size == sizeof last &&
                       (last.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
  if (hasOthers) hadBirths_ = true;
  readUpTo_.store(head, std::memory_order_relaxed);
  if (hasLeft) restsAt_.store(head, std::memory_order_release);
  return {.isRunning = !hasLeft, .mayHaveBirths = hasOthers};
}

std::optional<uint64_t> ThreadDiary::restStamp() const {
  const uint64_t stamp = restsAt_.load(std::memory_order_acquire);
  return event_ && event_->head() == stamp && !hadBirths_ ? std::optional(stamp) : std::nullopt;
}

std::shared_ptr<RunningThreads> RunningThreads::acquire(pid_t ownTid) {
  struct Shared {
    std::mutex mutex;
    std::weak_ptr<RunningThreads> threads;
  };
  auto& shared = os::immortal<Shared>();
  const std::scoped_lock lock(shared.mutex);
  if (auto threads = shared.threads.lock()) return threads;
  auto threads = std::make_shared<RunningThreads>(ownTid);
  if (!threads->relist() || !std::ranges::all_of(threads->diaries_, &ThreadDiary::isKept)) return nullptr;
  shared.threads = threads;
  return threads;
}

bool RunningThreads::settle() {
  if (!readRunning()) return false;
  if (!isListStale_.load(std::memory_order_relaxed)) return true;
  {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    const uint64_t startNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0);
    const bool isListed = relist();
    spentNs_ += os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(startNs) - startNs;
    if (!isListed) return false;
  }
  return readRunning();
}

[[gnu::noinline]] bool RunningThreads::readRunning() {
  static thread_local const pid_t caller = os::currentTid();
  const std::shared_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  bool areAllKept = true;
  for (const auto& diary : diaries_) {
    if (diary->isAtRest()) continue;
    areAllKept = areAllKept && diary->isKept();
    const auto [isRunning, mayHaveBirths] = diary->catchUp();
    // getrusage() brings the caller's own time up to date.
    const bool hasEnded = isRunning && diary->tid() != caller && !os::threadCpuNs(diary->tid());
    if (mayHaveBirths || hasEnded) isListStale_ = true;
  }
  // A thread without a diary may start others unseen, so the threads are counted.
  if (!areAllKept && os::countThreads() != diaries_.size() + 1) isListStale_ = true;
  return true;
}

[[gnu::noinline]] bool RunningThreads::relist() {
  // A thread that is not yet watched can start another unseen, so this goes on until a list holds no new one.
  constexpr int kTries = 20;
  for (int tried = 0; tried < kTries; ++tried) {
    auto tids = os::listThreads();
    if (!tids) return false;
    std::erase(*tids, ownTid_);
    const size_t ended =
        std::erase_if(diaries_, [&](const auto& diary) { return !std::ranges::binary_search(*tids, diary->tid()); });
    const size_t known = diaries_.size();
    for (const pid_t tid : *tids) {
      const auto place = std::ranges::lower_bound(diaries_, tid, {}, &ThreadDiary::tid);
      if (place == diaries_.end() || (*place)->tid() != tid) diaries_.insert(place, std::make_shared<ThreadDiary>(tid));
    }
    if (diaries_.size() > known || ended > 0) continue;
    isListStale_ = false;
    return true;
  }
  return false;
}

std::shared_ptr<const ThreadDiary> RunningThreads::diaryOf(pid_t tid) {
  const std::shared_lock lock(mutex_);
  const auto found = std::ranges::find(diaries_, tid, &ThreadDiary::tid);
  return found == diaries_.end() ? nullptr : *found;
}

}  // namespace framescope::counters
