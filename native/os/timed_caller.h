#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace framescope::os {

// Makes calls that may never return, on a thread of its own that lasts as long as the process.
class TimedCaller {
 public:
  // Throws std::system_error.
  TimedCaller();

  // False if `work` has not returned in time. It may still run later, and no other call may follow.
  bool call(std::function<void()> work, std::chrono::milliseconds limit);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace framescope::os
