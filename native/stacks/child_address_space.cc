#include "stacks/child_address_space.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "os/processes.h"
#include "stacks/eh_frame.h"

namespace framescope::stacks {

namespace {

// A file's bytes, by their offsets.
class FileBytes : public Readable {
 public:
  // Something else may be at the path by now, and opening a pipe would wait for ever.
  explicit FileBytes(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}

  bool read(uint64_t offset, void* into, size_t size) override {
    return std::cmp_equal(readSome(offset, into, size), size);
  }
  ssize_t readSome(uint64_t offset, void* into, size_t size) {
    return pread(file_.fd(), into, size, static_cast<off_t>(offset));
  }

 private:
  os::File file_;
};

std::optional<Elf64_Shdr> findUnwindTables(FileBytes& file, const Elf64_Ehdr& elf) {
  constexpr auto kName = std::to_array(".eh_frame");
  const auto sectionAt = [&](size_t index) { return file.get<Elf64_Shdr>(elf.e_shoff + (index * sizeof(Elf64_Shdr))); };
  const auto names = sectionAt(elf.e_shstrndx);
  for (size_t index = 0; names && index < elf.e_shnum; ++index) {
    const auto section = sectionAt(index);
    if (section && file.get<std::array<char, kName.size()>>(names->sh_offset + section->sh_name) == kName)
      return section;
  }
  return std::nullopt;
}

}  // namespace

bool ChildAddressSpace::refresh() {
  // In a sandbox with mounts of its own, the same path may be another file.
  for (const char* link : {"ns/mnt", "root"}) {
    if (os::readProcessLink(process_, link) != os::readProcessLink("self", link)) return false;
  }
  std::vector<Mapping> mappings = readMappings(process_);
  if (mappings.empty() || mappings == mappings_) return false;
  mappings_ = std::move(mappings);
  modules_.clear();
  chunks_.clear();
  lastChunk_ = nullptr;
  return true;
}

const Mapping* ChildAddressSpace::mappingAt(uint64_t address) const {
  const auto after = std::ranges::upper_bound(mappings_, address, {}, &Mapping::start);
  return after != mappings_.begin() && address < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

const ChildAddressSpace::Chunk* ChildAddressSpace::chunkAt(uint64_t start) {
  if (const auto known = chunks_.find(start); known != chunks_.end()) return &known->second;
  const Mapping* mapping = mappingAt(start);
  Chunk chunk{};
  if (mapping == nullptr ||
      FileBytes(mapping->path).readSome(mapping->offset + start - mapping->start, chunk.data(), chunk.size()) <= 0)
    return nullptr;
  if (chunks_.size() == kMostChunks) chunks_.clear();
  return &(chunks_[start] = chunk);
}

bool ChildAddressSpace::read(uint64_t address, void* into, size_t size) {
  const auto made = std::as_bytes(std::span(madeHeader_));
  if (const uint64_t offset = address - madeHeaderAt_; offset < made.size() && size <= made.size() - offset) {
    std::memcpy(into, &made[offset], size);
    return true;
  }
  for (size_t done = 0; done < size;) {
    const uint64_t offset = (address + done) % kChunkBytes;
    const uint64_t start = address + done - offset;
    if (std::exchange(lastChunkStart_, start) != start || lastChunk_ == nullptr) lastChunk_ = chunkAt(start);
    if (lastChunk_ == nullptr) return false;
    const size_t part = std::min<size_t>(size - done, kChunkBytes - offset);
    std::memcpy(static_cast<uint8_t*>(into) + done, lastChunk_->data() + offset, part);
    done += part;
  }
  return true;
}

std::optional<Module> ChildAddressSpace::readModule(const Mapping& code) {
  FileBytes file(code.path);
  const auto elf = file.get<Elf64_Ehdr>(0);
  if (!elf || std::memcmp(&elf->e_ident, ELFMAG, SELFMAG) != 0 || elf->e_ident[EI_CLASS] != ELFCLASS64)
    return std::nullopt;
  std::optional<uint64_t> bias;
  std::optional<uint64_t> firstAddress;  // of the file's first byte
  uint64_t endAddress = 0;
  for (size_t index = 0; index < elf->e_phnum; ++index) {
    const auto segment = file.get<Elf64_Phdr>(elf->e_phoff + (index * sizeof(Elf64_Phdr)));
    if (!segment || segment->p_type != PT_LOAD) continue;
    if (!firstAddress) firstAddress = segment->p_vaddr - segment->p_offset;
    endAddress = segment->p_vaddr + segment->p_memsz;
    if (!bias && (segment->p_flags & PF_X) != 0 && code.offset < segment->p_offset + segment->p_filesz)
      bias = code.start - code.offset + segment->p_offset - segment->p_vaddr;
  }
  if (!bias || !firstAddress) return std::nullopt;
  Module module;
  module.path = code.path;
  module.bias = *bias;
  readProgramHeaders(*this, *bias + *firstAddress + elf->e_phoff, elf->e_phnum, module);
  module.codeStart = std::min(module.codeStart, code.start);
  if (module.unwindHeader != 0 || elf->e_type != ET_EXEC) return module;
  if (const auto tables = madeHeader_.empty() ? findUnwindTables(file, *elf) : std::nullopt)
    madeHeader_ = makeUnwindHeader(*this, tables->sh_addr, tables->sh_addr + tables->sh_size, endAddress);
  module.unwindHeader = madeHeaderAt_ = endAddress;
  return module;
}

const Module* ChildAddressSpace::holding(uint64_t address) {
  const Mapping* mapping = mappingAt(address);
  if (mapping == nullptr || !mapping->isCode) return nullptr;
  const auto [entry, isNew] = modules_.try_emplace(mapping->start);
  std::optional<Module>& module = entry->second;
  if (isNew) module = readModule(*mapping);
  return module ? &*module : nullptr;
}

}  // namespace framescope::stacks
