#include "memory/job_origins.h"

#include <algorithm>

namespace framescope::memory {

// Sanitizers are off here, since the copy includes their guards between the frames.
[[gnu::noinline, gnu::no_sanitize("address", "thread")]] void JobOrigins::noteQueued(uint64_t job,
                                                                                     const uint64_t* top) {
  for (auto& place : origins_) {
    Origin* origin = place;
    if (origin == nullptr) {
      auto* made = new Origin;
      if (place.compare_exchange_strong(origin, made))
        origin = made;
      else
        delete made;
    }
    if (uint32_t none = 0; !origin->users.compare_exchange_strong(none, 1)) continue;
    origin->registers = stacks::registersHere();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a register is a number
    const auto* from = reinterpret_cast<const uint64_t*>(origin->registers.sp);
    const auto words = static_cast<size_t>(std::clamp<ptrdiff_t>(top - from, 0, Origin::kMostWords));
    // A plain loop would become a call of memcpy, which the sanitizers check.
    for (size_t index = 0; index < words; ++index)
      origin->stack[index] = static_cast<const volatile uint64_t*>(from)[index];
    origin->words = words;
    origin->job = job;
    return;
  }
}

JobOrigins::Origin* JobOrigins::find(uint64_t job) {
  for (const auto& place : origins_) {
    Origin* origin = place;
    if (job == 0 || origin == nullptr || origin->job == job) return job == 0 ? nullptr : origin;
  }
  return nullptr;
}

void JobOrigins::noteDelivered(uint64_t job) {
  Origin* origin = find(job);
  if (origin != nullptr && origin->job.compare_exchange_strong(job, 0)) --origin->users;
}

void JobOrigins::noteRunning(uint64_t job) {
  if (hasKey_) pthread_setspecific(current_, find(job));
}

JobOrigins::Origin* JobOrigins::share() const {
  auto* origin = hasKey_ ? static_cast<Origin*>(pthread_getspecific(current_)) : nullptr;
  // After clear(), a job that still runs may point to an origin that has no users left.
  for (uint32_t users = origin != nullptr ? origin->users.load() : 0; users > 0;) {
    if (origin->users.compare_exchange_weak(users, users + 1)) return origin;
  }
  return nullptr;
}

void JobOrigins::clear() {
  for (const auto& place : origins_) {
    if (const Origin* origin = place) noteDelivered(origin->job);
  }
}

}  // namespace framescope::memory
