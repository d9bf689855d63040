#include "memory/allocations.h"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <span>

#include "os/clock.h"
#include "os/immortal.h"

namespace framescope::memory {

namespace {

// Bounds for the mean number of bytes between two samples. The mean doubles after every `kSamplesInDoubling` samples,
// which bounds their cost, and for every `kAliveInDoubling` live ones, so that the table has room.
constexpr uint64_t kLeastMeanGap = uint64_t{1} << 20U;
constexpr uint64_t kMostMeanGap = uint64_t{1} << 32U;
constexpr uint32_t kSamplesInDoubling = 24;
constexpr size_t kAliveInDoubling = 1024;

}  // namespace

std::atomic<Allocations*> Allocations::running_;
std::array<Allocations::Lane, 256> Allocations::lanes_;
std::array<std::atomic<uint8_t>, Allocations::kBuckets> Allocations::occupied_;
std::array<Allocations::Entry, Allocations::kBuckets * Allocations::kWays> Allocations::entries_;

Allocations::Allocations() : random_(os::monotonicNs()) {
  // A child of fork() must not sample: it shares the file of stack copies with its parent.
  pthread_atfork(nullptr, nullptr, [] { running_ = nullptr; });
}

Allocations* Allocations::start() {
  auto& instance = os::immortal<Allocations>();
  if (running() != nullptr) return nullptr;
  instance.meanGap_ = kLeastMeanGap;
  for (Lane& lane : lanes_) instance.draw(lane);
  running_ = &instance;
  return &instance;
}

void Allocations::stop() {
  running_ = nullptr;
  for (size_t entry = 0; entry < entries_.size(); ++entry) {
    if (occupied_[entry / kWays] != 0) remove(entries_[entry].block);
  }
  origins_.clear();
}

// The gaps are exponential, so each byte has the same chance, whatever pattern the program allocates in.
void Allocations::draw(Lane& lane) {
  // SplitMix64.
  uint64_t bits = random_.fetch_add(0x9E3779B97F4A7C15U, std::memory_order_relaxed);
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  const double uniform = static_cast<double>((bits >> 11U) + 1) * 0x1p-53;
  const uint64_t meanGap = meanGap_.load(std::memory_order_relaxed);
  lane.meanGap.store(meanGap, std::memory_order_relaxed);
  lane.bytesLeft.store(static_cast<uint64_t>(-std::log(uniform) * static_cast<double>(meanGap)),
                       std::memory_order_relaxed);
}

[[gnu::noinline]] void Allocations::sample(void* block, size_t bytes) {
  Lane& lane = ownLane();
  Allocations* self = running();
  if (self == nullptr) {
    lane.bytesLeft.store(kMostMeanGap, std::memory_order_relaxed);
    return;
  }
  const int programsError = errno;
  const auto size = static_cast<double>(bytes);
  const double chance = -std::expm1(-size / static_cast<double>(lane.meanGap.load(std::memory_order_relaxed)));
  if (++self->recentSamples_ % kSamplesInDoubling == 0) self->meanGap_ = std::min(2 * self->meanGap_, kMostMeanGap);
  self->draw(lane);
  if (block != nullptr && bytes > 0) self->add(block, static_cast<uint64_t>(size / chance));
  errno = programsError;
}

[[gnu::noinline]] void Allocations::add(void* block, uint64_t bytes) {
  // An earlier block at this address may have been freed in a way that no hook saw.
  forget(block);
  const auto claims = [](auto& word, auto unused, auto claimed) {
    return word.compare_exchange_strong(unused, claimed);
  };
  auto* const copy =
      std::ranges::find_if(copies_, [&](Copy& each) { return claims(each.state, uint32_t{kUnused}, uint32_t{kBusy}); });
  if (copy == copies_.end()) return;
  const auto bucket = std::span(entries_).subspan(bucketOf(block) * kWays, kWays);
  const auto entry =
      std::ranges::find_if(bucket, [&](Entry& each) { return claims(each.block, static_cast<void*>(nullptr), block); });
  if (entry == bucket.end()) {
    copy->state = kUnused;
    return;
  }
  const auto slot = static_cast<uint32_t>(copy - copies_.begin());
  const uint32_t serial = kFirstSerial + (serials_++ % (1U << 31U));
  entry->copy = slot;
  entry->serial = serial;
  ++occupied_[bucketOf(block)];
  copy->sample = {.entry = static_cast<uint32_t>(&*entry - entries_.data()), .serial = serial, .bytes = bytes};
  copy->origin = origins_.share();
  copy->snapshot.registers = stacks::registersHere();
  copy->snapshot.stack =
      stacks::StackCopy::of(copier_.copy(copy->snapshot.registers.sp, stacks::kMostStackBytes, slot));
  copy->state = serial;
}

void Allocations::release(Copy& copy) {
  if (copy.origin != nullptr) --copy.origin->users;
  copy.state = kUnused;
}

[[gnu::noinline]] void Allocations::remove(void* block) {
  for (Entry& entry : std::span(entries_).subspan(bucketOf(block) * kWays, kWays)) {
    if (block == nullptr || entry.block.load(std::memory_order_relaxed) != block) continue;
    uint32_t serial = entry.serial.exchange(kUnused);
    if (serial == kUnused) continue;
    // Most blocks die young, and their stacks are never unwound.
    Copy& copy = os::immortal<Allocations>().copies_[entry.copy];
    if (copy.state.compare_exchange_strong(serial, kBusy)) release(copy);
    --occupied_[bucketOf(block)];
    entry.block = nullptr;
  }
}

void Allocations::collect(const Visit& visit) {
  for (Copy& copy : copies_) {
    uint32_t state = copy.state;
    if (state < kFirstSerial || !copy.state.compare_exchange_strong(state, kBusy)) continue;
    if (isAlive(copy.sample)) visit(copy.sample, copy.snapshot, copy.origin);
    release(copy);
  }
}

void Allocations::pace(size_t alive) {
  const uint64_t least = std::min(kLeastMeanGap << std::min<size_t>(alive / kAliveInDoubling, 12), kMostMeanGap);
  const bool isCalm = 3 * recentSamples_.exchange(0) < kSamplesInDoubling;
  const uint64_t meanGap = std::max(least, meanGap_ / (isCalm ? 2 : 1));
  if (meanGap_.exchange(meanGap) <= meanGap) return;
  // A thread that drew a long gap in a burst would otherwise go unsampled for a long time.
  for (Lane& lane : lanes_) {
    if (lane.meanGap > meanGap) draw(lane);
  }
}

}  // namespace framescope::memory
