#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace framescope::os {

struct ThreadName {
  pid_t tid;
  std::string full;
  std::string os;  // at most 15 bytes
  bool chosenByItself;
};

// The names that the program gave its threads, kept for captures that start later.
class ThreadNames {
 public:
  // Renames the thread. False if the kernel refused, as it does once the thread has ended.
  bool assign(pid_t tid, const std::string& full, const std::string& osName);

  [[nodiscard]] std::vector<ThreadName> living();

 private:
  std::mutex mutex_;
  std::map<pid_t, ThreadName> names_;
};

}  // namespace framescope::os
