#include "os/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>

namespace framescope::os {

namespace {

constexpr int kOrdinaryMemory = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

char* mapPages(char* at, size_t bytes, int flags, int fd, off_t offset = 0) {
  void* memory = mmap(at, bytes, PROT_READ | PROT_WRITE, flags, fd, offset);
  if (memory == MAP_FAILED) return nullptr;
  // Otherwise each spawned child would make these pages copy-on-write, and us fault them again.
  madvise(memory, bytes, MADV_DONTFORK);
  return static_cast<char*>(memory);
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

bool allocate(int fd, off_t offset, off_t bytes) {
  while (fallocate(fd, 0, offset, bytes) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

// An unreadable page lies in front. The sampler copies past the top of a thread's stack, which may be the neighbour,
// and reading a file's holes would fill them.
Pages::Pages(size_t bytes, FileRange range) : range_(std::move(range)), size_(bytes) {
  void* const guard = mmap(nullptr, kLargestPage + size_, PROT_NONE, kOrdinaryMemory, -1, 0);
  if (guard == MAP_FAILED) throw std::bad_alloc();
  char* const start = static_cast<char*>(guard) + kLargestPage;
  if (range_.file) memory_ = mapPages(start, size_, MAP_SHARED | MAP_FIXED, range_.file->fd(), range_.offset);
  isInFile_ = memory_ != nullptr;
  if (memory_ == nullptr) memory_ = mapPages(start, size_, kOrdinaryMemory | MAP_FIXED, -1);
  if (memory_ != nullptr) return;
  munmap(guard, kLargestPage + size_);
  throw std::bad_alloc();
}

Pages::~Pages() { munmap(memory_ - kLargestPage, kLargestPage + size_); }

bool Pages::reserve(size_t bytes) {
  size_t from = reserved_;
  const auto pageBytes = static_cast<size_t>(getpagesize());
  const size_t to = (bytes + pageBytes - 1) / pageBytes * pageBytes;
  if (to <= from) return true;
  const int fd = range_.file->fd();
  if (!hasRoomToSpare(fd, to - from) ||
      !allocate(fd, range_.offset + static_cast<off_t>(from), static_cast<off_t>(to - from)))
    return false;
  while (from < to && !reserved_.compare_exchange_weak(from, to)) continue;
  return true;
}

void Pages::leaveFile() {
  const size_t from = reserved_;
  if (from < size_ && mapPages(memory_ + from, size_ - from, kOrdinaryMemory | MAP_FIXED, -1) == nullptr)
    throw std::bad_alloc();
  isInFile_ = false;
}

bool Pages::prepare(size_t bytes) {
  const size_t from = prepared_;
  if (bytes <= from) return true;
  if (isInFile_ && !reserve(bytes)) return false;
  // MADV_POPULATE_WRITE leaves the contents alone. Before Linux 5.14 it fails, harmlessly.
  constexpr int kPopulateWrite = 23;
  madvise(memory_ + from, bytes - from, kPopulateWrite);
  prepared_ = bytes;
  return true;
}

}  // namespace framescope::os
