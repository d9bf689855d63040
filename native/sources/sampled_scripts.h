#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "os/threads.h"
#include "sinks/json.h"

namespace framescope::sources {

// A loader such as tsx keeps its source maps in memory. So the program's threads are told which functions have been
// sampled, and give the maps of those scripts to the capture.
class SampledScripts {
 public:
  // The sampler's side.
  void addFunction(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    if (functions_.size() < kMostFunctions) functions_.push_back(name);
  }
  // The new source map entries, by script.
  std::map<std::string, std::string> takeEntries() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(entries_, {});
  }

  // The sampled functions that the calling thread has not been given yet.
  std::vector<std::string> unseenFunctions() {
    const std::scoped_lock lock(mutex_);
    const size_t seen = std::exchange(seenBy_[os::currentTid()], functions_.size());
    return {functions_.begin() + static_cast<ptrdiff_t>(seen), functions_.end()};
  }
  bool hasSourceMap(const std::string& script) {
    const std::scoped_lock lock(mutex_);
    return mapped_.contains(script);
  }
  // `map` is JSON. A script's first map is kept.
  void addSourceMap(const std::string& script, const std::string& map) {
    const std::scoped_lock lock(mutex_);
    if (mapped_.insert(script).second)
      entries_[script] = sinks::JsonObject().text("type", "sourceMap").text("script", script).json("map", map).str();
  }

 private:
  // A rolling capture may meet new functions for ever.
  static constexpr size_t kMostFunctions = 1U << 17U;

  std::mutex mutex_;
  std::vector<std::string> functions_;
  std::map<pid_t, size_t> seenBy_;
  std::set<std::string> mapped_;
  std::map<std::string, std::string> entries_;
};

}  // namespace framescope::sources
