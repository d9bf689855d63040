#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "memory/allocations.h"
#include "sinks/sink.h"
#include "stacks/sampler.h"

namespace framescope::sources {

// The sampled allocations that are still alive, with their stacks. One thread at a time may use this.
class Holdings {
 public:
  using Renumber = std::function<uint32_t(uint32_t)>;

  // Throws std::system_error.
  Holdings();
  Holdings(const Holdings&) = delete;
  Holdings& operator=(const Holdings&) = delete;
  ~Holdings() { stop(); }

  // Why malloc's blocks are not sampled, or nothing.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  // Hooks new libraries, and unwinds new samples. It may wait for the loader, so no round's lock may be held.
  void tick(stacks::Sampler& sampler);
  // The payload of a block, or nothing if there is no news worth one.
  std::string describe(const sinks::Round& round, stacks::Sampler& sampler, const Renumber& numberInFile);
  void renumberStacks(const Renumber& renumber);
  void stop();
  // Keeps the holdings as they are, since Node is about to free all that the program held. Any thread may call it.
  void freeze() { isFrozen_ = true; }

 private:
  struct Held {
    memory::Allocations::Sample sample;
    uint32_t stack;
    uint32_t origin;
  };

  void collect(stacks::Sampler& sampler);
  bool isDue(const sinks::Round& round, uint64_t bytes);

  memory::Allocations* allocations_;
  std::string problem_;
  std::vector<Held> held_;
  std::atomic<bool> isFrozen_ = false;
  uint64_t writtenBytes_ = 0;
  uint64_t mostWrittenBytes_ = 0;
  bool isPartNew_ = false;
  bool isStopped_ = false;
};

}  // namespace framescope::sources
