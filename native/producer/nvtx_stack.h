#pragma once

#include <vector>

#include "nvtx/nvtx.h"
#include "producer/scope.h"

namespace framescope::producer {

// One thread's pushed NVTX ranges. A tool keeps one stack for each domain, and a pop ends whatever is on top.
// So calls that cross get each other's ends there, and the process warns of that once.
class NvtxStack {
 public:
  void push(const Scope& scope, nvtx::Payload payload);
  void pop(const Scope& scope);

 private:
  std::vector<const Scope*> open_;
};

}  // namespace framescope::producer
