#include "os/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace framescope::os {

std::optional<std::string> readLine(const std::string& path) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.isOpen()) return std::nullopt;
  std::array<char, 256> buffer{};
  const ssize_t size = read(file.fd(), buffer.data(), buffer.size());
  if (size < 0) return std::nullopt;
  std::string text(buffer.data(), static_cast<size_t>(size));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace framescope::os
