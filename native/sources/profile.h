#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>

#include "producer/series.h"
#include "sinks/block_file.h"
#include "stacks/sampler.h"

namespace framescope::sources {

// A call, a span or a stall, on the capture's timeline.
struct ProfiledCall {
  uint64_t index = 0;
  uint64_t startNs = 0;
  uint64_t elapsedNs = 0;
  producer::Key key;
};

// A block of profiles while it is being filled.
struct ProfileBlock {
  std::string bytes;
  // From the sampler's number of a stack to the file's.
  std::function<uint32_t(uint32_t)> numberInFile;
};

// Samples, summed by thread and stack. docs/file-format.md defines its encoding.
class Profile {
 public:
  void add(const stacks::Sample& sample, unsigned flags);
  void countCall(const ProfiledCall& call) {
    ++calls_;
    times_.include({.firstNs = call.startNs, .lastNs = call.startNs + call.elapsedNs});
  }

  // These two leave it empty. A `series` counts from 1, and 0 is none.
  void writeTotals(ProfileBlock& block, sinks::ProfileKind kind, uint32_t series);
  void writeCall(ProfileBlock& block, sinks::ProfileKind kind, uint32_t series, const ProfiledCall& call);

 private:
  struct Weight {
    uint64_t samples = 0;
    uint64_t ns = 0;
  };

  void writeEntries(ProfileBlock& block);

  std::unordered_map<uint64_t, Weight> entries_;
  uint64_t calls_ = 0;
  sinks::TimeRange times_;
};

// The metadata entry that defines new modules, functions and stacks.
std::string describeStacks(const stacks::StackTable::Contents& additions);

}  // namespace framescope::sources
