#include "memory/glibc_heap.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "memory/malloc_hooks.h"
#include "os/growth.h"
#include "os/processes.h"
#include "os/resident.h"

namespace framescope::memory {

namespace {

// In `struct malloc_state`, as words from the start of its bins. A bin is two links, and the last is never used.
constexpr size_t kBinWords = 254;
constexpr size_t kFirstLargeBin = 126;
constexpr size_t kNextArena = kBinWords + 2;
constexpr size_t kSystemBytes = kNextArena + 3;
constexpr size_t kTopBeforeBins = 2;
// What stands before the bins differs between versions.
constexpr uint64_t kMostBinsOffset = 256;
// A chunk holds its neighbour's size, its own size with three flags, and two links. A bin acts as a chunk's links.
constexpr uint64_t kLinksOffset = 16;
constexpr uint64_t kSizeFlags = 7;
// In `struct malloc_par`, as words before `sbrk_base`.
constexpr size_t kMappedBytesBeforeBase = 2;

constexpr size_t kMostArenas = 4096;
constexpr size_t kMostChunks = 20'000;
// A smaller free chunk counts as resident without asking the kernel, since its neighbours have touched its pages.
constexpr uint64_t kLeastAskedBytes = uint64_t{64} * 1024;

struct DataSegment {
  uint64_t codeAddress;
  uint64_t start = 0;
  uint64_t bytes = 0;
};

int findDataSegment(dl_phdr_info* info, size_t /*size*/, void* wanted) {
  auto& data = *static_cast<DataSegment*>(wanted);
  const std::span headers(info->dlpi_phdr, info->dlpi_phnum);
  const auto holdsCode = [&](const Elf64_Phdr& header) {
    return header.p_type == PT_LOAD && data.codeAddress - info->dlpi_addr - header.p_vaddr < header.p_memsz;
  };
  if (std::ranges::none_of(headers, holdsCode)) return 0;
  for (const Elf64_Phdr& header : headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
    data.start = info->dlpi_addr + header.p_vaddr;
    data.bytes = header.p_filesz;
  }
  return 1;
}

}  // namespace

struct GlibcHeap::Tally {
  uint64_t system = 0;
  uint64_t free = 0;
  uint64_t kept = 0;
  size_t chunks = 0;
  uint64_t arenaBytes = 0;

  void addFree(uint64_t chunk, uint64_t bytes) {
    free += bytes;
    kept += bytes < kLeastAskedBytes ? bytes : os::residentBytesIn(chunk, chunk + bytes).value_or(0);
  }
};

GlibcHeap::GlibcHeap() {
  const void* const inUse = findReal("malloc");
  if (inUse == nullptr || inUse != dlsym(RTLD_DEFAULT, "__libc_malloc")) return;
  DataSegment data{.codeAddress = reinterpret_cast<uintptr_t>(inUse)};
  dl_iterate_phdr(findDataSegment, &data);
  if (os::residentBytesIn(data.start, data.start + data.bytes))
    findIn(data.start, wordsAt(data.start, data.bytes / sizeof(uint64_t)));
}

// Empty unless all can be read.
std::vector<uint64_t> GlibcHeap::wordsAt(uint64_t address, size_t count) const {
  const auto bytes = copier_.copy(address, count * sizeof(uint64_t), 0);
  std::vector<uint64_t> words(bytes.size() == count * sizeof(uint64_t) ? count : 0);
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

// Finds `malloc_state` and `malloc_par`, which glibc does not export. The main arena is recognized by its last bin,
// which points to itself, and by the ring of arenas. `malloc_par` holds `sbrk_base`, which the kernel knows too.
void GlibcHeap::findIn(uint64_t start, const std::vector<uint64_t>& words) {
  const auto addressOf = [start](size_t index) { return start + (index * sizeof(uint64_t)); };
  const auto isEmptyBin = [&](size_t index) {
    return words[index] == addressOf(index) - kLinksOffset && words[index + 1] == words[index];
  };
  const uint64_t firstBreak = os::readProcessStat(getpid()).value_or(os::TaskStat()).firstBreak;
  const auto baseAt = static_cast<size_t>(std::ranges::find(words, firstBreak) - words.begin());
  if (firstBreak == 0 || baseAt == words.size() || baseAt < kMappedBytesBeforeBase) return;
  for (size_t bins = kTopBeforeBins; bins + kSystemBytes < words.size(); ++bins) {
    if (!isEmptyBin(bins + kBinWords - 2) || isEmptyBin(bins + kBinWords) || words[bins + kSystemBytes] == 0) continue;
    for (uint64_t offset = kLinksOffset; offset <= kMostBinsOffset; offset += sizeof(uint64_t)) {
      if (arenasFrom(addressOf(bins) - offset, offset).empty()) continue;
      mainArena_ = addressOf(bins) - offset;
      binsOffset_ = offset;
      mappedBytesAt_ = addressOf(baseAt - kMappedBytesBeforeBase);
      return;
    }
  }
}

// Empty unless they form a ring.
std::vector<uint64_t> GlibcHeap::arenasFrom(uint64_t first, uint64_t binsOffset) const {
  for (std::vector arenas{first}; arenas.size() < kMostArenas;) {
    const auto next = wordsAt(arenas.back() + binsOffset + (kNextArena * sizeof(uint64_t)), 1);
    if (!next.empty() && next[0] == first) return arenas;
    if (next.empty() || std::ranges::count(arenas, next[0]) > 0) break;
    arenas.push_back(next[0]);
  }
  return {};
}

void GlibcHeap::addList(uint64_t head, uint64_t first, Tally& tally) const {
  for (uint64_t before = head, chunk = first; chunk != head && ++tally.chunks <= kMostChunks;) {
    const auto words = wordsAt(chunk, 4);
    if (words.empty() || words[3] != before || words[1] > tally.arenaBytes) return;
    tally.addFree(chunk, words[1] & ~kSizeFlags);
    before = chunk;
    chunk = words[2];
  }
}

void GlibcHeap::addArena(uint64_t arena, Tally& tally) const {
  const uint64_t binsAt = arena + binsOffset_;
  const auto words = wordsAt(binsAt - (kTopBeforeBins * sizeof(uint64_t)), kTopBeforeBins + kSystemBytes + 1);
  if (words.empty()) return;
  const auto bins = std::span(words).subspan(kTopBeforeBins);
  tally.arenaBytes = bins[kSystemBytes];
  tally.system += tally.arenaBytes;
  const auto top = wordsAt(words[0], 2);
  if (!top.empty() && top[1] <= tally.arenaBytes) tally.addFree(words[0], top[1] & ~kSizeFlags);
  // The first bin has the chunks that are not sorted yet.
  for (size_t bin = 0; bin < kBinWords; bin = std::max(bin + 2, kFirstLargeBin))
    addList(binsAt + (bin * sizeof(uint64_t)) - kLinksOffset, bins[bin], tally);
}

std::optional<MallocBytes> GlibcHeap::measure() {
  if (!isFound()) return std::nullopt;
  Tally tally;
  for (const uint64_t arena : arenasFrom(mainArena_, binsOffset_)) addArena(arena, tally);
  const auto mapped = wordsAt(mappedBytesAt_, 1);
  if (mapped.empty() || tally.system == 0 || tally.chunks > kMostChunks) return std::nullopt;
  return MallocBytes{.inUse = os::growth(tally.free, tally.system) + mapped[0], .kept = tally.kept};
}

}  // namespace framescope::memory
