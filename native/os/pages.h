#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "os/file.h"

namespace framescope::os {

// Whether `bytes` more still leave others half of the file system, or a gibibyte.
bool hasRoomToSpare(int fd, size_t bytes);

// Reserves this part of a file on its disk. If it cannot, errno says why.
bool allocate(int fd, off_t offset, off_t bytes);

// A part of a file that reads as zeros. Without a file, it stands for ordinary memory.
struct FileRange {
  std::shared_ptr<const File> file;
  off_t offset = 0;
};

// A range of address space that is used from its start, and is backed by a file for as far as that has room.
//
// Touching a mapped page that the file system has no room for is a SIGBUS. So the owner secures each part before it
// touches it. If the space cannot be reserved, the rest of the range becomes ordinary memory.
class Pages {
 public:
  // The largest page of any machine that we run on. Every size and offset is a multiple of it.
  static constexpr size_t kLargestPage = size_t{64} * 1024;

  // Throws std::bad_alloc.
  Pages(size_t bytes, FileRange range);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] void* data() const { return memory_; }
  [[nodiscard]] size_t size() const { return size_; }
  // Whether all that has been secured lies in the file.
  [[nodiscard]] bool isInFile() const { return isInFile_; }

  // For the one thread that writes: makes the first `bytes` safe to touch. Throws std::bad_alloc.
  void secure(size_t bytes) {
    if (bytes > reserved_ && isInFile_ && !reserve(bytes)) leaveFile();
  }
  // For any thread: reserves and maps the first `bytes`, to spare the writer that work. False if the file has no room.
  bool prepare(size_t bytes);

 private:
  bool reserve(size_t bytes);
  void leaveFile();

  FileRange range_;
  size_t size_;
  char* memory_ = nullptr;
  std::atomic<bool> isInFile_ = false;
  std::atomic<size_t> reserved_ = 0;
  std::atomic<size_t> prepared_ = 0;
};

}  // namespace framescope::os
