#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace framescope::os {

// framescope's only thread, except under `focus --tool nsys`. It lives while a capture or a process-wide
// counter holds it. The counters hold it so that it is older than they are: a younger thread would inherit them.
class ServiceThread {
 public:
  struct Usage {
    uint64_t cpuNs;
    uint64_t minorFaults;
    uint64_t majorFaults;
    uint64_t contextSwitches;
    bool settled;  // false while it is awake, when the figures lag
  };

  // Throws std::system_error if no thread can be started.
  static std::shared_ptr<ServiceThread> acquire();

  // Runs the task now instead of at the next period. Takes no lock and never waits.
  static void wake();

  // The thread's id, or 0 while there is none.
  static pid_t runningTid();

  ServiceThread();
  ServiceThread(const ServiceThread&) = delete;
  ServiceThread& operator=(const ServiceThread&) = delete;
  ~ServiceThread();

  // The task is told whether wake() was called, and returns how long to wait until it runs again.
  using Task = uint64_t (*)(bool isWoken);
  void setTask(Task task) { task_ = task; }

  [[nodiscard]] pid_t tid() const { return tid_; }
  [[nodiscard]] Usage usage() const;

 private:
  void run();
  void publishUsage();

  pthread_t thread_{};
  std::atomic<pid_t> tid_ = 0;
  std::atomic<Task> task_ = nullptr;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> asleep_ = false;
  std::atomic<uint64_t> cpuNs_ = 0;
  std::atomic<uint64_t> minorFaults_ = 0;
  std::atomic<uint64_t> majorFaults_ = 0;
  std::atomic<uint64_t> contextSwitches_ = 0;
};

}  // namespace framescope::os
