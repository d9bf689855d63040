#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "nvtx/nvtx.h"
#include "perf/event.h"

namespace framescope::capture {

constexpr size_t kMaxScopes = 4096;
constexpr size_t kMaxFields = 16;

struct Declaration {
  std::string domain;
  std::string name;
  std::string json;  // as the library wrote it; goes into recordings, and to later declarers
  nvtx::Style style;
  size_t fieldCount = 0;
  bool isFrames = false;
  perf::EventList events;
  std::optional<perf::Threads> threads;
};

struct Scope {
  uint16_t id = 0;  // from 1; 0 means "no scope"
  Declaration declaration;
  nvtx::Label label;
};

// Every scope of the process. Scopes are never removed, so pointers to them stay valid.
class ScopeRegistry {
 public:
  // Returns the scope with these names, new or not. Null once there are kMaxScopes.
  const Scope* declare(Declaration declaration);

 private:
  std::mutex mutex_;
  std::deque<Scope> scopes_;
  std::map<std::string, const Scope*> byFullName_;
};

}  // namespace framescope::capture
