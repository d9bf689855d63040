// Takes the place of nvtx.cc in a build that found no NVTX headers.
#include "nvtx/nvtx.h"

namespace framescope::nvtx {

bool isCompiledIn() { return false; }
bool isToolAttached() { return false; }
Label registerLabel(const std::string& /*domain*/, const std::string& /*name*/, const Style& /*style*/) { return {}; }
Counter registerCounter(const std::string& /*domain*/, const std::string& /*name*/) { return {}; }
void sample(const Counter& /*counter*/, double /*value*/) {}
void push(const Label& /*label*/, Payload /*payload*/) {}
void pop(const Label& /*label*/) {}
uint64_t start(const Label& /*label*/, Payload /*payload*/) { return 0; }
void end(const Label& /*label*/, uint64_t /*rangeId*/) {}
void mark(const Label& /*label*/, Payload /*payload*/) {}
void nameThread(pid_t /*tid*/, const std::string& /*name*/) {}

}  // namespace framescope::nvtx
