#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stacks/memory.h"

namespace framescope::memory {

struct MallocBytes {
  uint64_t inUse = 0;  // resident or not
  uint64_t kept = 0;   // free, and still resident
};

// Reads the books of glibc's malloc while the program goes on.
//
// mallinfo2() would lock each arena while it walks every free chunk, and it counts pages that are not resident. This
// takes no lock, so a list may change under it. The kernel does each read, and a list ends at the first chunk that does
// not fit. Free chunks of under 1 kB are not walked, and count as in use.
class GlibcHeap {
 public:
  // Throws std::system_error.
  GlibcHeap();

  // False if the program's malloc is another, or its books are laid out in a way that we do not know.
  [[nodiscard]] bool isFound() const { return mainArena_ != 0; }
  // Nothing if it has more free chunks than one look may take.
  std::optional<MallocBytes> measure();

 private:
  struct Tally;

  [[nodiscard]] std::vector<uint64_t> wordsAt(uint64_t address, size_t count) const;
  void findIn(uint64_t start, const std::vector<uint64_t>& words);
  [[nodiscard]] std::vector<uint64_t> arenasFrom(uint64_t first, uint64_t binsOffset) const;
  void addList(uint64_t head, uint64_t first, Tally& tally) const;
  void addArena(uint64_t arena, Tally& tally) const;

  stacks::Copier copier_{1};
  uint64_t mainArena_ = 0;
  uint64_t binsOffset_ = 0;
  uint64_t mappedBytesAt_ = 0;  // the total of the chunks that have a mapping each
};

}  // namespace framescope::memory
