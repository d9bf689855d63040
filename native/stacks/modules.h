#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stacks/memory.h"

namespace framescope::stacks {

// The program, or one of its libraries.
struct Module {
  std::string path;
  std::string buildId;  // in hexadecimal, or empty
  uint64_t bias = 0;    // an address in memory, less the same address in the file's tables
  uint64_t codeStart = UINT64_MAX;
  uint64_t codeEnd = 0;
  uint64_t unwindHeader = 0;
  bool holdsV8 = false;
};

// The build id among the ELF notes at this address.
std::string readBuildId(Readable& memory, uint64_t address, uint64_t size);

// Each place at which the code at this address is mapped from its file, the address itself included.
std::vector<uint64_t> copiesOf(uint64_t address);

// The modules that are loaded.
class Modules {
 public:
  // Returns whether the list has changed. All pointers to modules are then stale.
  bool refresh(LibraryMemory& memory);
  [[nodiscard]] const Module* holding(uint64_t address) const;

 private:
  std::vector<Module> modules_;  // by address
  uint64_t loads_ = 0;
  uint64_t unloads_ = 0;
};

}  // namespace framescope::stacks
