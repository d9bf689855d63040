#pragma once

#include <string>
#include <string_view>

#include "os/file.h"

namespace framescope::counters {

// The two FIFOs of `perf record --control`. Each call returns why it failed, or nothing, and none
// waits for perf longer than a few seconds.
class Control {
 public:
  // Without `ackPath`, commands are sent and not waited for.
  std::string connect(const std::string& controlPath, const std::string& ackPath);
  std::string enable();
  // Leaves perf on if another process has enabled it too.
  std::string disable();

 private:
  std::string send(std::string_view command);

  os::File control_;
  os::File ack_;
};

}  // namespace framescope::counters
