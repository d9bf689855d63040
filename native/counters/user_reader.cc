#include "counters/user_reader.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "os/clock.h"
#include "os/file.h"

namespace framescope::counters {

namespace {

std::string_view preference() {
  const char* value = std::getenv("FRAMESCOPE_USER_READS");  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

#ifdef __aarch64__
// Each counter is a register of its own, named in the instruction. Selecting one through
// PMSELR_EL0 would race with the kernel.
template <size_t Number>
uint64_t readEventRegister() {
  uint64_t value = 0;
  asm volatile("mrs %0, pmevcntr%c1_el0" : "=r"(value) : "i"(Number));
  return value;
}

template <size_t... Numbers>
constexpr auto eventRegisters(std::index_sequence<Numbers...> /*numbers*/) {
  return std::array{&readEventRegister<Numbers>...};
}

bool readRegister(uint32_t number, uint64_t& value) {
  constexpr uint32_t kCycleCounter = 31;
  static constexpr auto kEventRegisters = eventRegisters(std::make_index_sequence<kCycleCounter>());
  if (number > kCycleCounter) return false;
  if (number == kCycleCounter) {
    asm volatile("mrs %0, pmccntr_el0" : "=r"(value));
  } else {
    value = kEventRegisters[number]();
  }
  return true;
}
#elif defined(__x86_64__)
bool readRegister(uint32_t number, uint64_t& value) {
  value = __builtin_ia32_rdpmc(static_cast<int>(number));
  return true;
}
#else
bool readRegister(uint32_t /*number*/, uint64_t& /*value*/) { return false; }
#endif

// The kernel changes the page only while this thread is interrupted, and bumps `lock` when it does.
bool readPage(const volatile perf_event_mmap_page& page, uint64_t& count) {
  uint32_t sequence = 0;
  do {
    sequence = page.lock;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const uint32_t index = page.index;
    const unsigned width = page.pmc_width;
    // Without both the permission and a register, the instruction would raise a signal.
    if (page.cap_user_rdpmc == 0 || index == 0 || width == 0 || width > 64) return false;
    uint64_t raw = 0;
    if (!readRegister(index - 1, raw)) return false;
    count = static_cast<uint64_t>(page.offset) + signExtend(raw, width);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  } while (page.lock != sequence);
  return true;
}

template <typename Reader>
uint64_t fastestNs(const Reader& reader) {
  constexpr int kTries = 16;
  uint64_t fastest = UINT64_MAX;
  GroupReading reading{};
  for (int tried = 0; tried < kTries; ++tried) {
    const uint64_t start = os::monotonicNs();
    if (reader.read(reading)) fastest = std::min(fastest, os::monotonicNs() - start);
  }
  return fastest;
}

}  // namespace

bool UserReader::isWorthTrying() {
#ifdef __aarch64__
  if (os::readLine("/proc/sys/kernel/perf_user_access") != "1") return false;
#endif
  return preference() != "never";
}

std::unique_ptr<UserReader> UserReader::create(const Group& group) {
  auto reader = std::make_unique<UserReader>();
  reader->pages_.reserve(group.files().size());
  for (const os::File& file : group.files()) {
    void* page = os::systemCalls.mapEvent(file.fd(), static_cast<size_t>(getpagesize()));
    if (page == MAP_FAILED) return nullptr;
    reader->pages_.push_back(static_cast<perf_event_mmap_page*>(page));
  }
  const uint64_t toBeat = preference() == "always" ? UINT64_MAX : fastestNs(group);
  return fastestNs(*reader) < toBeat ? std::move(reader) : nullptr;
}

UserReader::~UserReader() {
  for (perf_event_mmap_page* page : pages_) munmap(page, static_cast<size_t>(getpagesize()));
}

bool UserReader::read(GroupReading& reading) const {
  const volatile perf_event_mmap_page& leader = *pages_.front();
  const uint32_t sequence = leader.lock;
  reading.timeEnabled = leader.time_enabled;
  reading.timeRunning = leader.time_running;
  for (size_t member = 0; member < pages_.size(); ++member) {
    if (!readPage(*pages_[member], reading.values[member])) return false;
  }
  return leader.lock == sequence;
}

}  // namespace framescope::counters
