#pragma once

#include <memory>
#include <utility>

#include "counters/mapped_event.h"

namespace framescope::counters {

// Tells the calling thread of its own context switches, without a system call. Whenever the thread gets a CPU,
// the kernel rewrites the mapped page of each of its events, with the event's count at that time.
class SwitchPage {
 public:
  // With `counts`, it needs the right to see the kernel's events. Null if it cannot be had, or fails its trial.
  static std::unique_ptr<SwitchPage> create(bool counts);

  explicit SwitchPage(std::unique_ptr<MappedEvent> event) : event_(std::move(event)), state_(event_->state()) {}

  // It stays the same for as long as the thread keeps its CPU.
  [[nodiscard]] uint64_t stamp() const { return state_.lock; }
  [[nodiscard]] uint64_t switches() const { return static_cast<uint64_t>(state_.offset); }

 private:
  std::unique_ptr<MappedEvent> event_;
  const volatile perf_event_mmap_page& state_;
};

}  // namespace framescope::counters
