#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "producer/link.h"

namespace framescope::producer {

// One job in libuv's pool. Times are on CLOCK_MONOTONIC, and 0 while they are unknown.
struct Job {
  std::string_view name;  // it lives as long as the process
  const os::Library* library = nullptr;
  // Node tells when a thread begins and ends it. Of `fs` and DNS it tells only the queueing and the delivery.
  bool isTimed = false;
  uint64_t owner = 0;      // a span's handle, on the thread that queued it
  uint64_t offeredTo = 0;  // the owner, if that span was opened for this job and waits for its delivery
  CallRefs call{};
  uint64_t queuedNs = 0;
  uint64_t begunNs = 0;
  uint64_t endedNs = 0;
  pid_t tid = 0;
  // If it had to wait: the job that made room for it.
  std::string_view behindName{};  // NOLINT(readability-redundant-member-init): g++ warns without it
  CallRefs behind{};
};

// The jobs that are in the process's one pool. Any thread may call it, and holds its lock about as long as libuv's own.
class PoolLedger {
 public:
  // A thread at work for a library.
  struct Shift {
    const os::Library* library;
    pid_t tid;
    uint64_t fromNs;
    uint64_t untilNs;
  };

  // Sums over time, since the process began.
  struct Totals {
    uint64_t runningNs = 0;  // summed over the jobs that ran
    uint64_t queuedNs = 0;   // summed over the jobs that waited while the pool was full
    uint64_t busyNs = 0;     // while any job ran
    uint64_t backlogNs = 0;  // while any job waited for a full pool
    uint64_t untimedNs = 0;  // while there were only jobs of `fs` or DNS, or jobs that awaited their delivery
  };

  // The pool read its size when it started, which we may have missed. So the size is either `least` or `most`.
  void setSizes(uint32_t least, uint32_t most);
  [[nodiscard]] bool hasSeenJob() const { return leastSize_.load(std::memory_order_relaxed) != 0; }
  // The pool's size, once it has been full and its size is certain. Otherwise 0.
  [[nodiscard]] uint32_t fullSize() const { return fullSize_.load(std::memory_order_relaxed); }

  // A job's id is its address.
  void queue(uint64_t id, const Job& job);
  // For a thread of the pool. Node does not say which job it begins, but the thread holds that job's address. So
  // `words` are the thread's registers and stack. Returns the job's id, or 0 if it is not found.
  uint64_t begin(pid_t tid, std::span<const uint64_t> words, uint64_t nowNs);
  void end(pid_t tid, uint64_t nowNs);
  std::optional<Job> deliver(uint64_t id, uint64_t nowNs);
  void clear();

  // The shifts that ended since that time, and those still going on.
  std::vector<Shift> shiftsSince(uint64_t sinceNs);
  Totals totalsAt(uint64_t nowNs);

 private:
  struct Entry {
    Job job;
    std::optional<std::list<uint64_t>::iterator> inQueue;
  };
  struct Worker {
    uint64_t id = 0;  // of its current job, if that is known
    Job job{};        // its current job, or else its last
    bool isBusy = false;
  };

  [[nodiscard]] uint32_t size() const;
  void passTime(uint64_t nowNs);
  void leaveQueue(Entry& entry);
  void beginUntimedJobs(const Worker& worker, uint64_t nowNs);

  std::atomic<uint32_t> leastSize_ = 0;
  std::atomic<uint32_t> fullSize_ = 0;

  std::mutex mutex_;  // guards all below
  uint32_t mostSize_ = 0;
  std::unordered_map<uint64_t, Entry> jobs_;
  std::list<uint64_t> queue_;  // first in, first out, as libuv's is
  std::unordered_map<pid_t, Worker> workers_;
  uint32_t busy_ = 0;
  std::deque<Shift> shifts_;
  Totals totals_;
  uint64_t totalsAtNs_ = 0;
};

}  // namespace framescope::producer
