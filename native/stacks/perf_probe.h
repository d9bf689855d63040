#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "os/file.h"
#include "stacks/snapshot.h"

namespace framescope::stacks {

// Has the kernel copy one thread's registers and stack into a ring, after every period of its CPU time.
//
// Each thread has its own event. An inherited one would need a ring for each CPU and a descriptor for each pair of
// thread and CPU, and its period could not be changed for one thread.
class PerfProbe {
 public:
  // Which ring a thread gets. A JavaScript thread has deeper stacks and is sampled faster at times, so it gets a large
  // one. No timer can sample a child's threads, so their small or tiny rings may use the room that is kept for large
  // ones. A tiny ring holds only the innermost calls.
  enum class Room : uint8_t { kSmall, kLarge, kChildsSmall, kChildsTiny };

  // Null if the kernel refuses, or no more memory may be locked.
  static std::unique_ptr<PerfProbe> open(pid_t tid, uint64_t periodNs, Room room);

  PerfProbe(pid_t tid, os::File event, void* memory, size_t bytes, bool seesKernel);
  PerfProbe(const PerfProbe&) = delete;
  PerfProbe& operator=(const PerfProbe&) = delete;
  ~PerfProbe();

  // At perf_event_paranoid 2, the kernel drops the samples that fall into a system call.
  [[nodiscard]] bool seesKernel() const { return seesKernel_; }
  // The mapping keeps the event alive. Only its period cannot be set after this.
  void closeDescriptor() { event_ = os::File(); }
  [[nodiscard]] bool canSetPeriod() const { return event_.isOpen(); }
  void setPeriod(uint64_t periodNs) const;

  // Adds the new snapshots, which stay valid until release(). Returns how many the kernel had no room for.
  uint64_t take(std::vector<Snapshot>& snapshots);
  void release();

 private:
  [[nodiscard]] perf_event_mmap_page& state() const { return *static_cast<perf_event_mmap_page*>(memory_); }

  pid_t tid_;
  os::File event_;
  void* memory_;
  size_t bytes_;
  bool seesKernel_;
  uint64_t takenUpTo_ = 0;
  uint64_t releasedUpTo_ = 0;
};

}  // namespace framescope::stacks
