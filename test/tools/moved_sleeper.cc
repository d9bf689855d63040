// An addon whose function sleeps, while a rival moves the sleeper to another CPU. It needs two CPUs.
#include <node_api.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <utility>

namespace {

std::atomic<pid_t> sleeper = 0;

void pin(pid_t tid, int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  sched_setaffinity(tid, sizeof set, &set);
}

// It shares the sleeper's CPU, so it runs as soon as that is asleep.
void rival() {
  pin(0, 0);
  for (;;) {
    if (const pid_t tid = sleeper.exchange(0)) pin(tid, 1);
  }
}

napi_value comeBack(napi_env /*env*/, napi_callback_info /*info*/) {
  pin(0, 0);
  return nullptr;
}

napi_value sleepMoved(napi_env /*env*/, napi_callback_info /*info*/) {
  sleeper = getpid();
  usleep(300'000);
  return nullptr;
}

}  // namespace

NAPI_MODULE_INIT() {
  std::thread(rival).detach();
  for (const auto& [name, callback] : {std::pair("comeBack", &comeBack), std::pair("sleepMoved", &sleepMoved)}) {
    napi_value function = nullptr;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    napi_set_named_property(env, exports, name, function);
  }
  return exports;
}
