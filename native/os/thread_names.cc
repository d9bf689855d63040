#include "os/thread_names.h"

#include "os/threads.h"

namespace framescope::os {

bool ThreadNames::assign(pid_t tid, const std::string& full, const std::string& osName) {
  const std::scoped_lock lock(mutex_);
  if (!writeOsName(tid, osName)) return false;
  names_[tid] = {.tid = tid, .full = full, .os = osName, .chosenByItself = tid == currentTid()};
  return true;
}

std::vector<ThreadName> ThreadNames::living() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(names_, [](const auto& entry) { return !threadCpuNs(entry.first); });
  std::vector<ThreadName> result;
  result.reserve(names_.size());
  for (const auto& [tid, name] : names_) result.push_back(name);
  return result;
}

}  // namespace framescope::os
