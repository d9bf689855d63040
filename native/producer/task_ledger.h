#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "producer/trail.h"

namespace framescope::producer {

// A message that a span has sent to a worker. The worker fills in the rest, and then sets `isAnswered`.
struct Task {
  std::string key;  // what both sides can tell of the message
  CallRefs sender{};
  CallRefs sentBehind{};  // as the sender sees it, in case the worker does not tell
  uint64_t queuedNs = 0;
  uint64_t postedNs = 0;

  std::atomic<bool> isAnswered = false;
  uint64_t begunNs = 0;
  uint64_t startingNs = 0;  // how much of the time before `begunNs` its worker was starting
  uint64_t answeredNs = 0;
  pid_t tid = 0;
  CallRefs behind{};  // the sender of the worker's last task, if this one had to wait for that
  std::array<std::optional<Trail>, kSlots> trails;
};

// The tasks that are on their way from one thread to another. The messages themselves stay as they are.
class TaskLedger {
 public:
  // With `keepsOrder`, tasks with one key are taken in order. Otherwise equal keys are ambiguous, and get no link.
  void post(const std::shared_ptr<Task>& task, bool keepsOrder);
  // Null if no span sent it.
  std::shared_ptr<Task> take(const std::string& key);

 private:
  struct Posted {
    std::shared_ptr<Task> task;
    bool keepsOrder;
    bool isAmbiguous;
  };

  std::mutex mutex_;
  std::list<Posted> posted_;
};

}  // namespace framescope::producer
