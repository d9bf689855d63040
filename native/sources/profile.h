#pragma once

#include <cstdint>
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

// Samples, summed by thread and stack. docs/file-format.md defines its encoding.
class Profile {
 public:
  void add(const stacks::Sample& sample, unsigned flags);
  void countCall(const ProfiledCall& call) {
    ++calls_;
    times_.include({.firstNs = call.startNs, .lastNs = call.startNs + call.elapsedNs});
  }

  // These two leave it empty. A `series` counts from 1, and 0 is none.
  void writeTotals(std::string& bytes, sinks::ProfileKind kind, uint32_t series);
  void writeCall(std::string& bytes, sinks::ProfileKind kind, uint32_t series, const ProfiledCall& call);

 private:
  struct Weight {
    uint64_t samples = 0;
    uint64_t ns = 0;
  };

  void writeEntries(std::string& bytes);

  std::unordered_map<uint64_t, Weight> entries_;
  uint64_t calls_ = 0;
  sinks::TimeRange times_;
};

// The metadata entry that defines new modules, functions and stacks.
std::string describeStacks(const stacks::StackTable::Additions& additions);

}  // namespace framescope::sources
