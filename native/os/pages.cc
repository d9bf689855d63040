#include "os/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>

#include "os/file.h"

namespace framescope::os {

namespace {

constexpr int kOrdinaryMemory = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

char* mapPages(char* at, size_t bytes, int flags, int fd) {
  void* memory = mmap(at, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (memory == MAP_FAILED) return nullptr;
  // Otherwise each spawned child would make these pages copy-on-write, and us fault them again.
  madvise(memory, bytes, MADV_DONTFORK);
  return static_cast<char*>(memory);
}

// The file is opened anew each time, because descriptors are the program's to use.
File openPagesFile(const std::string& path) {
  return File(path.empty() ? -1 : open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
}

}  // namespace

bool hasRoomToSpare(int fd, size_t bytes) {
  constexpr uint64_t kPlenty = uint64_t{1} << 30U;
  struct statvfs space{};
  if (fstatvfs(fd, &space) != 0) return false;
  // A memory file system without a limit has no blocks.
  return space.f_blocks == 0 ||
         space.f_bavail * space.f_frsize >= bytes + std::min<uint64_t>(kPlenty, space.f_blocks * space.f_frsize / 2);
}

Pages::Pages(size_t bytes, std::string path) : path_(std::move(path)), size_(bytes) {
  if (const File file = openPagesFile(path_); file.isOpen()) memory_ = mapPages(nullptr, size_, MAP_SHARED, file.fd());
  isInFile_ = memory_ != nullptr;
  if (memory_ == nullptr) memory_ = mapPages(nullptr, size_, kOrdinaryMemory, -1);
  if (memory_ == nullptr) throw std::bad_alloc();
}

Pages::~Pages() { munmap(memory_, size_); }

bool Pages::reserve(size_t bytes) {
  size_t from = reserved_;
  const size_t to = (bytes + kStep - 1) / kStep * kStep;
  if (to <= from) return true;
  const File file = openPagesFile(path_);
  if (!file.isOpen() || !hasRoomToSpare(file.fd(), to - from)) return false;
  while (fallocate(file.fd(), 0, static_cast<off_t>(from), static_cast<off_t>(to - from)) != 0) {
    if (errno != EINTR) return false;
  }
  while (from < to && !reserved_.compare_exchange_weak(from, to)) continue;
  return true;
}

void Pages::leaveFile() {
  const size_t from = reserved_;
  if (from < size_ && mapPages(memory_ + from, size_ - from, kOrdinaryMemory | MAP_FIXED, -1) == nullptr)
    throw std::bad_alloc();
  isInFile_ = false;
}

void Pages::prepare(size_t bytes) {
  if (bytes <= prepared_ || (isInFile_ && !reserve(bytes))) return;
  // MADV_POPULATE_WRITE leaves the contents alone. Before Linux 5.14 it fails, harmlessly.
  constexpr int kPopulateWrite = 23;
  madvise(memory_ + prepared_, bytes - prepared_, kPopulateWrite);
  prepared_ = bytes;
}

}  // namespace framescope::os
