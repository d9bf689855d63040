#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "counters/event.h"
#include "nvtx/nvtx.h"
#include "os/libraries.h"

namespace framescope::producer {

constexpr size_t kMaxScopes = 4096;
constexpr size_t kMaxFields = 16;

// Each role has names of its own, so a stage and a frame scope may share one.
enum class Role : uint8_t { kCalls, kStage, kGauge, kDevice, kPauses, kStalls, kJourney };

struct Declaration {
  Role role = Role::kCalls;
  std::string domain;
  std::string name;
  std::string json;  // as the library wrote it; goes into recordings, and to later declarers
  nvtx::Style style;
  size_t fieldCount = 0;
  bool hasLabels = false;
  const os::Library* library = nullptr;  // the library that does its calls' work
  bool isFrames = false;
  std::optional<uint64_t> budgetNs;
  counters::EventList events;
  std::optional<counters::Threads> threads;
};

struct Scope {
  uint16_t id = 0;  // from 1; 0 means "no scope"
  Declaration declaration;
  nvtx::Label label;
  nvtx::Counter counter;  // of a gauge
};

// Every scope of the process. Scopes are never removed, so pointers to them stay valid.
class ScopeRegistry {
 public:
  // Returns the scope with these names, new or not. Null once there are kMaxScopes.
  const Scope* declare(Declaration declaration);
  const Scope* find(size_t id);

  // The first origin that any thread proposed for a device's ticks.
  double agreeOnOrigin(uint16_t device, double ticks);

 private:
  std::mutex mutex_;
  std::deque<Scope> scopes_;
  std::map<std::pair<Role, std::string>, const Scope*> byFullName_;
  std::map<uint16_t, double> origins_;
};

}  // namespace framescope::producer
