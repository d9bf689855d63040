// An addon that does one kind of work on request, and takes the kernel's own account of the calling thread.
#include <fcntl.h>
#include <node_api.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <ctime>
#include <thread>
#include <utility>

namespace {

enum Kind : uint8_t { kSpin, kTouch, kRead, kSleep, kShareCore };

double nsOf(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (1e9 * static_cast<double>(time.tv_sec)) + static_cast<double>(time.tv_nsec);
}

void spin(int microseconds) {
  for (const double end = nsOf(CLOCK_MONOTONIC) + (1e3 * microseconds); nsOf(CLOCK_MONOTONIC) < end;) continue;
}

void fault(int pages, bool isInKernel) {
  const auto bytes = static_cast<size_t>(pages) * static_cast<size_t>(getpagesize());
  void* fresh = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(fresh, bytes, MADV_NOHUGEPAGE);
  static const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
  if (!isInKernel || read(zeros, fresh, bytes) < 0) std::memset(fresh, 1, bytes);
  munmap(fresh, bytes);
}

void shareCore(int microseconds) {
  cpu_set_t usual;
  sched_getaffinity(0, sizeof usual, &usual);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(static_cast<size_t>(sched_getcpu()), &one);
  sched_setaffinity(0, sizeof one, &one);
  std::atomic<bool> isOver = false;
  std::thread rival([&] {
    while (!isOver) continue;
  });
  spin(microseconds);
  isOver = true;
  rival.join();
  sched_setaffinity(0, sizeof usual, &usual);
}

napi_value work(napi_env env, napi_callback_info info) {
  std::array<napi_value, 2> arguments{};
  size_t count = arguments.size();
  int kind = 0;
  int amount = 0;
  napi_get_cb_info(env, info, &count, arguments.data(), nullptr, nullptr);
  napi_get_value_int32(env, arguments[0], &kind);
  napi_get_value_int32(env, arguments[1], &amount);
  if (kind == kSpin) spin(amount);
  if (kind == kTouch || kind == kRead) fault(amount, kind == kRead);
  if (kind == kSleep) usleep(static_cast<useconds_t>(amount));
  if (kind == kShareCore) shareCore(amount);
  return nullptr;
}

// Writes faults, switches and CPU time into a Float64Array.
napi_value account(napi_env env, napi_callback_info info) {
  napi_value array = nullptr;
  size_t count = 1;
  void* data = nullptr;
  napi_get_cb_info(env, info, &count, &array, nullptr, nullptr);
  napi_get_typedarray_info(env, array, nullptr, nullptr, &data, nullptr, nullptr);
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const std::array numbers{static_cast<double>(usage.ru_minflt + usage.ru_majflt),
                           static_cast<double>(usage.ru_nvcsw + usage.ru_nivcsw), nsOf(CLOCK_THREAD_CPUTIME_ID)};
  std::memcpy(data, numbers.data(), sizeof numbers);
  return nullptr;
}

}  // namespace

NAPI_MODULE_INIT() {
  for (const auto& [name, callback] : {std::pair("work", &work), std::pair("account", &account)}) {
    napi_value function = nullptr;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    napi_set_named_property(env, exports, name, function);
  }
  return exports;
}
