#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "stacks/modules.h"

namespace framescope::stacks {

// A child process's address space. Its code and tables are read from the files that it has mapped. So this needs no
// right to trace the child, and still works for the samples that are left when it has ended.
class ChildAddressSpace : public AddressSpace {
 public:
  explicit ChildAddressSpace(pid_t pid) : process_(std::to_string(pid)) {}

  bool read(uint64_t address, void* into, size_t size) override;
  bool refresh() override;
  const Module* holding(uint64_t address) override;

 private:
  static constexpr size_t kChunkBytes = 4096;
  static constexpr size_t kMostChunks = 512;
  using Chunk = std::array<uint8_t, kChunkBytes>;

  [[nodiscard]] const Mapping* mappingAt(uint64_t address) const;
  const Chunk* chunkAt(uint64_t start);
  std::optional<Module> readModule(const Mapping& code);

  std::string process_;
  std::vector<Mapping> mappings_;
  // By the start of their code. A program may have hundreds, so each is read when a stack first points into it.
  std::map<uint64_t, std::optional<Module>> modules_;
  std::unordered_map<uint64_t, Chunk> chunks_;
  // A made-up .eh_frame_hdr for a program that lacks one. It is placed where the program's heap would be.
  uint64_t madeHeaderAt_ = 0;
  std::vector<int32_t> madeHeader_;
  uint64_t lastChunkStart_ = 0;
  const Chunk* lastChunk_ = nullptr;
};

}  // namespace framescope::stacks
