#include "counters/mapped_event.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "os/limits.h"

namespace framescope::counters {

namespace {

std::atomic<size_t> mappedBytes = 0;

// The user's own `perf record` takes all of perf's allowance, and the rest is charged to RLIMIT_MEMLOCK. So we stay
// within the allowance, and far under that limit.
size_t allowedBytes() { return std::min(os::perfAllowanceBytes(), os::lockableBytes() / 4); }

}  // namespace

std::unique_ptr<MappedEvent> MappedEvent::create(const Group& event, Extent extent) {
  const size_t bytes = static_cast<size_t>(extent) * static_cast<size_t>(getpagesize());
  // Threads that are only watched get a smaller share, which leaves room for those that record.
  const size_t mostBytes = event.tid() == 0 ? allowedBytes() : allowedBytes() / 4 * 3;
  if (event.error() != 0 || mappedBytes + bytes > mostBytes) return nullptr;
  void* memory = os::systemCalls.mapEvent(event.files().front().fd(), bytes);
  if (memory == MAP_FAILED) return nullptr;
  mappedBytes += bytes;
  auto mapped = std::make_unique<MappedEvent>(memory, bytes);
  // Older kernels map a page at its first use, and that fault must not fall into a frame.
  for (size_t at = 0; at < bytes; at += static_cast<size_t>(getpagesize()))
    static_cast<void>(static_cast<const volatile char*>(memory)[at]);
  return mapped;
}

MappedEvent::~MappedEvent() {
  munmap(memory_, bytes_);
  mappedBytes -= bytes_;
}

perf_event_header MappedEvent::headerAt(uint64_t position) const {
  const auto* words = static_cast<const volatile uint64_t*>(memory_);
  const uint64_t word = words[(ringBytes() + (position % ringBytes())) / sizeof(uint64_t)];
  return std::bit_cast<perf_event_header>(word);
}

}  // namespace framescope::counters
