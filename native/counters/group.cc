#include "counters/group.h"

#include <sched.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "os/limits.h"

namespace framescope::counters {

namespace {

// Counters take at most a quarter of the process's descriptors, and never its last few.
constexpr size_t kBudgetDivisor = 4;
std::atomic<size_t> openDescriptors = 0;

// Kernel headers before 5.13 lack the inherit_thread bit field, so it is set by position.
void setInheritThread(perf_event_attr& attributes) {
  constexpr uint64_t kInheritThread = uint64_t{1} << 35U;
  auto* flagsAddress = reinterpret_cast<char*>(&attributes.read_format) + sizeof(uint64_t);
  uint64_t flags = 0;
  std::memcpy(&flags, flagsAddress, sizeof flags);
  flags |= kInheritThread;
  std::memcpy(flagsAddress, &flags, sizeof flags);
}

perf_event_attr attributesOf(const Counter& counter, const GroupOptions& options, bool isLeader) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = counter.type;
  attributes.config = counter.config;
  attributes.config1 = counter.config1;
  attributes.config2 = counter.config2;
  attributes.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.exclude_user = counter.excludeUser;
  attributes.exclude_kernel = counter.excludeKernel;
  attributes.exclude_hv = counter.excludeUser || counter.excludeKernel;
  // A member that joins a running leader can stay at 0, so the leader starts last.
  attributes.disabled = isLeader;
  attributes.pinned = isLeader && options.pinned;
  attributes.inherit = options.inherit;
  attributes.sample_period = options.records == GroupOptions::Records::kEachCount ? 1 : 0;
  attributes.context_switch = attributes.task = options.records == GroupOptions::Records::kSwitchesAndBirths;
  if (options.inheritThreadsOnly) setInheritThread(attributes);
#ifdef __aarch64__
  constexpr uint64_t kAskForUserAccess = 2;
  if (options.userReads) attributes.config1 |= kAskForUserAccess;
#endif
  return attributes;
}

// Apple's PMU opens only events that exclude guests. Other PMUs refuse that flag, so it is not set at first.
int openEvent(perf_event_attr attributes, const GroupOptions& options, int leader) {
  const int fd = os::systemCalls.perfEventOpen(attributes, options.tid, leader);
  if (fd >= 0 || errno != EOPNOTSUPP) return fd;
  attributes.exclude_guest = 1;
  return os::systemCalls.perfEventOpen(attributes, options.tid, leader);
}

}  // namespace

Group::Group(std::span<const Counter> counters, const GroupOptions& options)
    : error_(open(counters, options)), tid_(options.tid) {
  if (error_ != 0) files_.clear();
  openDescriptors += files_.size();
}

Group::~Group() { openDescriptors -= files_.size(); }

int Group::open(std::span<const Counter> counters, const GroupOptions& options) {
  if (counters.empty() || counters.size() > kMaxGroupSize) return EINVAL;
  if (openDescriptors + counters.size() > os::descriptorLimit() / kBudgetDivisor) return kOverBudget;
  files_.reserve(counters.size());
  for (const Counter& counter : counters) {
    const bool isLeader = files_.empty();
    const int fd = openEvent(attributesOf(counter, options, isLeader), options, isLeader ? -1 : files_.front().fd());
    if (fd < 0) return errno;
    files_.emplace_back(fd);
    if (os::isAmongLastDescriptors(fd)) return kOverBudget;
  }
  // An event that writes a record at each count is started by its owner, for a few counts at a time.
  if (options.records == GroupOptions::Records::kEachCount) return 0;
  return os::systemCalls.enableGroup(files_.front().fd()) == 0 ? 0 : errno;
}

// An inherited group answers ECHILD while a thread's copy of it is half built or half torn down.
bool Group::readAgain(GroupReading& reading, size_t bytes) const {
  constexpr int kTries = 20;
  for (int tried = 0; tried < kTries && (errno == ECHILD || errno == EINTR); ++tried) {
    sched_yield();
    const ssize_t got = os::systemCalls.read(files_.front().fd(), &reading, bytes);
    if (got >= 0) return std::cmp_equal(got, bytes);
  }
  return false;
}

}  // namespace framescope::counters
