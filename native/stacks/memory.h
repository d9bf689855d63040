#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "os/file.h"

namespace framescope::stacks {

// Memory in which any address may be unreadable.
class Readable {
 public:
  virtual ~Readable() = default;
  virtual bool read(uint64_t address, void* into, size_t size) = 0;

  template <typename T>
  std::optional<T> get(uint64_t address) {
    T value{};
    return read(address, &value, sizeof value) ? std::optional(value) : std::nullopt;
  }
};

// The most of one stack that is copied. dav1d's is 21 to 29 kB deep, counted from the start of the thread.
constexpr size_t kMostStackBytes = size_t{56} * 1024;

// Copies memory that may not be there. The kernel does the reading, as a write to a file in memory, and stops where
// a load of our own would crash. Containers and setuid programs can be refused process_vm_readv and /proc/self/mem.
class Copier {
 public:
  // Throws std::system_error.
  explicit Copier(size_t slots);
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  ~Copier();

  // As much as could be read, up to kMostStackBytes. It stays until the slot is used again. Safe in a signal handler.
  [[nodiscard]] std::span<const uint8_t> copy(uint64_t address, size_t size, size_t slot) const;

 private:
  size_t pageBytes_;
  size_t slotBytes_;
  size_t bytes_;
  os::File file_;
  void* memory_ = nullptr;
};

// The code and tables of this process's libraries, any of which may be unloaded at any moment.
class LibraryMemory : public Readable {
 public:
  bool read(uint64_t address, void* into, size_t size) override;
  void forget() { chunks_.clear(); }

 private:
  static constexpr size_t kChunkBytes = 1024;
  static constexpr size_t kMostChunks = 2048;

  Copier copier_{1};
  std::unordered_map<uint64_t, std::array<uint8_t, kChunkBytes>> chunks_;
};

}  // namespace framescope::stacks
