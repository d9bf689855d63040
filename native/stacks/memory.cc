#include "stacks/memory.h"

#include <linux/memfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "os/seccomp.h"

namespace framescope::stacks {

Copier::Copier(size_t slots)
    : pageBytes_(static_cast<size_t>(getpagesize())),
      slotBytes_(((kMostStackBytes / pageBytes_) + 2) * pageBytes_),
      bytes_(slots * slotBytes_),
      file_(os::seccomp::survives({SYS_memfd_create, SYS_ftruncate})
                ? static_cast<int>(syscall(SYS_memfd_create, "framescope", MFD_CLOEXEC))
                : -1) {
  // Growing a file past this limit would kill the program with SIGXFSZ.
  rlimit largestFile{};
  if (getrlimit(RLIMIT_FSIZE, &largestFile) == 0 && largestFile.rlim_cur < bytes_)
    throw std::system_error(EFBIG, std::generic_category());
  if (!file_.isOpen() || ftruncate(file_.fd(), static_cast<off_t>(bytes_)) != 0)
    throw std::system_error(errno, std::generic_category());
  memory_ = mmap(nullptr, bytes_, PROT_READ, MAP_SHARED, file_.fd(), 0);
  if (memory_ == MAP_FAILED) throw std::system_error(errno, std::generic_category());
}

Copier::~Copier() { munmap(memory_, bytes_); }

std::span<const uint8_t> Copier::copy(uint64_t address, size_t size, size_t slot) const {
  // Older kernels give up a whole page of the file at a fault, so its pages are lined up with the source's.
  const size_t offset = (slot * slotBytes_) + (address % pageBytes_);
  const long copied = syscall(SYS_pwrite64, file_.fd(), address, std::min(size, kMostStackBytes), offset);
  return {static_cast<const uint8_t*>(memory_) + offset, static_cast<size_t>(std::max(copied, 0L))};
}

bool LibraryMemory::read(uint64_t address, void* into, size_t size) {
  for (size_t done = 0; done < size;) {
    const uint64_t offset = (address + done) % kChunkBytes;
    const uint64_t start = address + done - offset;
    auto chunk = chunks_.find(start);
    if (chunk == chunks_.end()) {
      const auto bytes = copier_.copy(start, kChunkBytes, 0);
      if (bytes.size() < kChunkBytes) return false;
      if (chunks_.size() == kMostChunks) forget();
      chunk = chunks_.try_emplace(start).first;
      std::ranges::copy(bytes, chunk->second.begin());
    }
    const size_t part = std::min<size_t>(size - done, kChunkBytes - offset);
    std::memcpy(static_cast<uint8_t*>(into) + done, chunk->second.data() + offset, part);
    done += part;
  }
  return true;
}

}  // namespace framescope::stacks
