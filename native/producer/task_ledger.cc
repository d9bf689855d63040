#include "producer/task_ledger.h"

#include <algorithm>

namespace framescope::producer {

namespace {

// A bound, since a worker that has not loaded framescope never takes its tasks.
constexpr size_t kMostPosted = 1024;

}  // namespace

void TaskLedger::post(const std::shared_ptr<Task>& task, bool keepsOrder) {
  const std::scoped_lock lock(mutex_);
  bool isAmbiguous = false;
  if (!keepsOrder) {
    // Drops the tasks that were never taken, and that their senders have let go.
    posted_.remove_if([](const Posted& each) { return !each.keepsOrder && each.task.use_count() == 1; });
    for (Posted& each : posted_) {
      if (each.task->key == task->key) isAmbiguous = each.isAmbiguous = true;
    }
  }
  if (posted_.size() == kMostPosted) posted_.pop_front();
  posted_.push_back({.task = task, .keepsOrder = keepsOrder, .isAmbiguous = isAmbiguous});
}

std::shared_ptr<Task> TaskLedger::take(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(posted_, [&](const Posted& each) { return each.task->key == key; });
  if (found == posted_.end()) return nullptr;
  const Posted taken = std::move(*found);
  posted_.erase(found);
  return taken.isAmbiguous || taken.task.use_count() == 1 ? nullptr : taken.task;
}

}  // namespace framescope::producer
