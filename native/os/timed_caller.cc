#include "os/timed_caller.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "os/threads.h"

namespace framescope::os {

struct TimedCaller::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::function<void()> work;  // set until it has returned
};

TimedCaller::TimedCaller() : shared_(std::make_shared<Shared>()) {
  const SignalsBlocked blocked;
  std::thread([shared = shared_] {
    writeOsName(currentTid(), kOwnThreadName);
    std::unique_lock lock(shared->mutex);
    while (true) {
      shared->changed.wait(lock, [&] { return shared->work != nullptr; });
      lock.unlock();
      shared->work();
      lock.lock();
      shared->work = nullptr;
      shared->changed.notify_all();
    }
  }).detach();
}

bool TimedCaller::call(std::function<void()> work, std::chrono::milliseconds limit) {
  std::unique_lock lock(shared_->mutex);
  shared_->work = std::move(work);
  shared_->changed.notify_all();
  return shared_->changed.wait_for(lock, limit, [&] { return shared_->work == nullptr; });
}

}  // namespace framescope::os
