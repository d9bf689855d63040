#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

namespace framescope::producer {

// In the order of lib/protocol/causes.ts. Recordings hold these numbers.
enum Cause : uint8_t { kCpu, kGc, kRunQueue, kThrottled, kSleep, kEventLoop, kThreadPool, kAwaited, kUnknown, kCauses };

// A stretch of time, split into nanoseconds for each cause.
struct Causes {
  std::array<uint64_t, kCauses> ns{};

  // One nanosecond of one cause, for scaledTo() to stretch.
  static Causes only(Cause cause) {
    Causes causes;
    causes[cause] = 1;
    return causes;
  }

  uint64_t& operator[](size_t cause) { return ns[cause]; }
  uint64_t operator[](size_t cause) const { return ns[cause]; }

  Causes& operator+=(const Causes& more) {
    for (size_t cause = 0; cause < kCauses; ++cause) ns[cause] += more[cause];
    return *this;
  }

  [[nodiscard]] uint64_t total() const { return std::reduce(ns.begin(), ns.end()); }
  [[nodiscard]] size_t largest() const { return static_cast<size_t>(std::ranges::max_element(ns) - ns.begin()); }

  // Gives a cause as much of `wantedNs` as `roomNs` has left.
  void take(Cause cause, uint64_t wantedNs, uint64_t& roomNs) {
    const uint64_t takenNs = std::min(wantedNs, roomNs);
    ns[cause] += takenNs;
    roomNs -= takenNs;
  }

  // Makes the parts add up to `elapsedNs`. They were measured on another clock, so the largest takes the difference.
  void fitTo(uint64_t elapsedNs) {
    for (uint64_t totalNs = total(); totalNs != elapsedNs; totalNs = total()) {
      uint64_t& part = ns[largest()];
      part = totalNs - part < elapsedNs ? elapsedNs - (totalNs - part) : 0;
    }
  }

  // The same shares, scaled to another total.
  [[nodiscard]] Causes scaledTo(uint64_t elapsedNs) const {
    const uint64_t totalNs = total();
    if (totalNs == elapsedNs) return *this;
    Causes scaled;
    const double factor = totalNs > 0 ? static_cast<double>(elapsedNs) / static_cast<double>(totalNs) : 0;
    for (size_t cause = 0; cause < kCauses; ++cause)
      scaled[cause] = static_cast<uint64_t>(factor * static_cast<double>(ns[cause]));
    scaled.fitTo(elapsedNs);
    return scaled;
  }

  // A worker's time as the waiting span sees it: the worker's running, sleeping and queueing are all awaited.
  [[nodiscard]] Causes seenFromAfar() const {
    Causes seen = *this;
    for (const Cause own : {kCpu, kSleep, kEventLoop}) seen[kAwaited] += std::exchange(seen[own], 0);
    return seen;
  }
};

constexpr size_t kCauseWords = sizeof(Causes) / sizeof(uint64_t);

constexpr bool isEstimate(size_t cause) { return cause == kThrottled || cause == kEventLoop; }

// What a series' calls can tell apart on this machine and runtime.
struct Sight {
  bool splitsCalls = false;
  bool seesCollector = false;
  bool seesScheduler = false;
  bool seesLoop = false;
  bool seesJobs = false;
};

}  // namespace framescope::producer
