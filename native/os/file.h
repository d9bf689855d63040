#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "os/system_calls.h"

namespace framescope::os {

// Owns a file descriptor.
class File {
 public:
  explicit File(int fd = -1) : fd_(fd) {}
  File(File&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (isOpen()) systemCalls.close(fd_);
  }

  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] bool isOpen() const { return fd_ >= 0; }

 private:
  int fd_;
};

// The text of a short file under /proc or /sys, without its last newline.
std::optional<std::string> readLine(const std::string& path);

// Empty if it cannot be read.
std::string readWhole(const char* path);

// The number that follows a label in such a text. 0 if the label is not there.
uint64_t numberAfter(const char* text, const char* label);

// An environment variable as it was when the process started.
std::optional<std::string> firstSetting(const std::string& name);

// Returns 0, or the errno that stopped it.
int writeAll(int fd, std::string_view bytes);

// Writes a warning straight to the descriptor, because the event loop may be blocked.
void warnOnStderr(const std::string& message);

}  // namespace framescope::os
