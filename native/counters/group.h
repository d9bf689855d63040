#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "counters/event.h"
#include "os/file.h"

namespace framescope::counters {

constexpr size_t kMaxGroupSize = 64;

// What read() returns for a group.
struct GroupReading {
  uint64_t size;
  uint64_t timeEnabled;
  uint64_t timeRunning;
  std::array<uint64_t, kMaxGroupSize> values;
};

struct GroupOptions {
  // What an event writes into its ring.
  enum class Records : uint8_t { kNone, kEachCount, kSwitchesAndBirths };

  pid_t tid = 0;  // 0 is the calling thread
  bool inherit = false;
  // Without this (before Linux 5.13), inheriting also counts child processes.
  bool inheritThreadsOnly = false;
  bool pinned = false;
  bool userReads = false;
  Records records = Records::kNone;
};

// Counters on one thread that the kernel schedules together, and that one read() returns.
class Group {
 public:
  // In place of an errno: opening would leave the program short of file descriptors.
  static constexpr int kOverBudget = -1;

  Group(std::span<const Counter> counters, const GroupOptions& options);
  Group(Group&&) noexcept = default;
  Group& operator=(Group&&) = delete;
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  // 0, or why the group did not open.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] pid_t tid() const { return tid_; }
  [[nodiscard]] const std::vector<os::File>& files() const { return files_; }

  bool read(GroupReading& reading) const {
    const size_t bytes = (3 + files_.size()) * sizeof(uint64_t);
    const ssize_t got = os::readInPlace(files_.front().fd(), &reading, bytes);
    return std::cmp_equal(got, bytes) || (got < 0 && readAgain(reading, bytes));
  }

 private:
  int open(std::span<const Counter> counters, const GroupOptions& options);
  bool readAgain(GroupReading& reading, size_t bytes) const;

  std::vector<os::File> files_;
  int error_;
  pid_t tid_;
};

}  // namespace framescope::counters
