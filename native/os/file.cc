#include "os/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace framescope::os {

std::optional<std::string> readLine(const std::string& path) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.isOpen()) return std::nullopt;
  std::array<char, 4096> buffer{};
  const ssize_t size = read(file.fd(), buffer.data(), buffer.size());
  if (size < 0) return std::nullopt;
  std::string text(buffer.data(), static_cast<size_t>(size));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string readWhole(const char* path) {
  const File file(open(path, O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(file.fd(), buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), static_cast<size_t>(size));
  return text;
}

uint64_t numberAfter(const char* text, const char* label) {
  const char* found = std::strstr(text, label);
  return found == nullptr ? 0 : std::strtoull(found + std::strlen(label), nullptr, 10);
}

std::optional<std::string> firstSetting(const std::string& name) {
  // Each entry ends with a NUL, and so the first gets one in front.
  const std::string entries = '\0' + readWhole("/proc/self/environ");
  const std::string start = '\0' + name + '=';
  const size_t found = entries.find(start);
  return found == std::string::npos ? std::nullopt : std::optional<std::string>(&entries[found + start.size()]);
}

int writeAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = systemCalls.write(fd, bytes.data(), bytes.size());
    if (written == 0) return EIO;
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
  return 0;
}

void warnOnStderr(const std::string& message) { writeAll(STDERR_FILENO, "framescope: warning: " + message + "\n"); }

}  // namespace framescope::os
