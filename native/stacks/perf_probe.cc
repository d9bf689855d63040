#include "stacks/perf_probe.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "os/limits.h"

namespace framescope::stacks {

namespace {

constexpr size_t kTinyStackBytes = 3840;
constexpr size_t kTinyRingBytes = size_t{32} * 1024;
constexpr size_t kSmallStackBytes = size_t{31} * 1024;
constexpr size_t kSmallRingBytes = size_t{256} * 1024;
constexpr size_t kLargeRingBytes = size_t{1024} * 1024;

std::atomic<size_t> lockedBytes = 0;

size_t allowedRingBytes(PerfProbe::Room room) {
  // Small rings get a smaller share of the limit, which leaves room for large ones.
  const size_t parts = room == PerfProbe::Room::kSmall ? 2 : 3;
  // What perf takes of its allowance also counts against io_uring's limit, which is RLIMIT_MEMLOCK for the whole user.
  // With many CPUs the allowance is the larger, so there half of the limit is left to the program.
  if (os::perfAllowanceBytes() > os::lockableBytes() / 2) return os::lockableBytes() / 6 * parts;
  // The counters may lock a quarter of the limit.
  return os::perfAllowanceBytes() + (os::lockableBytes() / 4 * parts);
}

perf_event_attr samplingAttributes(uint64_t periodNs, size_t stackBytes) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = periodNs;
  attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = kPerfRegisters;
  attributes.sample_stack_user = static_cast<uint32_t>(stackBytes);
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  // Nobody waits on the descriptor, so the kernel is spared most of its wake-ups.
  attributes.watermark = 1;
  attributes.wakeup_watermark = UINT32_MAX;
  return attributes;
}

}  // namespace

std::unique_ptr<PerfProbe> PerfProbe::open(pid_t tid, uint64_t periodNs, Room room) {
  const auto pageBytes = static_cast<size_t>(getpagesize());
  std::pair sizes(kSmallRingBytes, kSmallStackBytes);
  if (room == Room::kLarge) sizes = {kLargeRingBytes, kMostStackBytes};
  if (room == Room::kChildsTiny) sizes = {std::max(kTinyRingBytes, pageBytes), kTinyStackBytes};
  const size_t bytes = pageBytes + sizes.first;
  if (lockedBytes + bytes > allowedRingBytes(room)) return nullptr;
  perf_event_attr attributes = samplingAttributes(periodNs, sizes.second);
  os::File event(os::systemCalls.perfEventOpen(attributes, tid, -1));
  if (!event.isOpen()) {
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    event = os::File(os::systemCalls.perfEventOpen(attributes, tid, -1));
  }
  if (!event.isOpen() || os::isAmongLastDescriptors(event.fd())) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.fd(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return std::make_unique<PerfProbe>(tid, std::move(event), memory, bytes, attributes.exclude_kernel == 0);
}

PerfProbe::PerfProbe(pid_t tid, os::File event, void* memory, size_t bytes, bool seesKernel)
    : tid_(tid), event_(std::move(event)), memory_(memory), bytes_(bytes), seesKernel_(seesKernel) {
  lockedBytes += bytes_;
}

PerfProbe::~PerfProbe() {
  munmap(memory_, bytes_);
  lockedBytes -= bytes_;
}

void PerfProbe::setPeriod(uint64_t periodNs) const {
  syscall(SYS_ioctl, event_.fd(), PERF_EVENT_IOC_PERIOD, &periodNs);
}

uint64_t PerfProbe::take(std::vector<Snapshot>& snapshots) {
  const uint64_t head = __atomic_load_n(&state().data_head, __ATOMIC_ACQUIRE);
  const auto pageBytes = static_cast<size_t>(getpagesize());
  const std::span ring(static_cast<const uint8_t*>(memory_) + pageBytes, bytes_ - pageBytes);
  uint64_t lost = 0;
  while (takenUpTo_ < head) {
    uint64_t position = takenUpTo_;
    const auto next = [&] {
      return StackCopy::of(ring).wordAt(std::exchange(position, position + 8) % ring.size()).value_or(0);
    };
    const auto header = std::bit_cast<perf_event_header>(next());
    takenUpTo_ += std::max<uint64_t>(header.size, sizeof header);
    if (header.type == PERF_RECORD_LOST) {
      next();
      lost += next();
    }
    if (header.type != PERF_RECORD_SAMPLE) continue;
    Snapshot snapshot;
    snapshot.tid = tid_;
    snapshot.timeNs = next();
    snapshot.cpuNs = next();
    if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) snapshot.state = ThreadState::kKernel;
    if (next() != PERF_SAMPLE_REGS_ABI_64) continue;
    snapshot.registers = fromPerf(next);
    // The room for the stack comes first, and then how much of it was filled.
    const uint64_t roomBytes = next();
    const uint64_t first = std::exchange(position, position + roomBytes) % ring.size();
    snapshot.stack = {.ring = ring, .first = first, .size = std::min({roomBytes, next(), uint64_t{kMostStackBytes}})};
    snapshots.push_back(snapshot);
  }
  return lost;
}

void PerfProbe::release() {
  if (std::exchange(releasedUpTo_, takenUpTo_) != takenUpTo_)
    __atomic_store_n(&state().data_tail, takenUpTo_, __ATOMIC_RELEASE);
}

}  // namespace framescope::stacks
