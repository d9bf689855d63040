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
  uint64_t bias = 0;    // an address in memory, minus the same address in the file's tables
  uint64_t codeStart = UINT64_MAX;
  uint64_t codeEnd = 0;
  uint64_t unwindHeader = 0;
  bool holdsV8 = false;
};

// The build id among the ELF notes at this address.
std::string readBuildId(Readable& memory, uint64_t address, uint64_t size);

// A read-only part of a file in a process's memory.
struct Mapping {
  uint64_t start;
  uint64_t end;
  uint64_t offset;
  bool isCode;
  std::string path;

  bool operator==(const Mapping&) const = default;
};

// By address. `process` is an id, or `self`.
std::vector<Mapping> readMappings(const std::string& process);

// Each place at which the code at this address is mapped from its file, the address itself included.
std::vector<uint64_t> copiesOf(uint64_t address);

// Fills in what the program headers at this address say, of a module whose bias is known.
void readProgramHeaders(Readable& memory, uint64_t address, size_t count, Module& module);

// A process's modules, with their code and tables.
class AddressSpace : public Readable {
 public:
  // Returns whether the modules have changed. All pointers to them are then stale.
  virtual bool refresh() = 0;
  virtual const Module* holding(uint64_t address) = 0;
};

// This process's address space, as its loader reports it.
class OwnAddressSpace : public AddressSpace {
 public:
  bool read(uint64_t address, void* into, size_t size) override { return memory_.read(address, into, size); }
  bool refresh() override;
  const Module* holding(uint64_t address) override;

 private:
  LibraryMemory memory_;
  std::vector<Module> modules_;  // by address
  uint64_t loads_ = 0;
  uint64_t unloads_ = 0;
};

}  // namespace framescope::stacks
