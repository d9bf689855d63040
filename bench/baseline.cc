// The least that an addon could do for each job. framescope's costs are ratios to these.
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <node_api.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <thread>
#include <utility>
#include <vector>

#include "../test/tools/refuse_perf.h"
#include "os/clock.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

#if __has_include("/usr/include/papi.h")
#include <papi.h>
#endif

namespace {

volatile uint64_t lastStamp = 0;
int leader = -1;

napi_value empty(napi_env /*env*/, napi_callback_info /*info*/) { return nullptr; }

napi_value stamp(napi_env /*env*/, napi_callback_info /*info*/) {
  lastStamp = framescope::os::readCycleCounter();
  return nullptr;
}

napi_value openGroup(napi_env env, napi_callback_info /*info*/) {
  // Three software events, as level `single` has, that any user may open.
  for (const auto event : {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN}) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = event;
    attributes.read_format = PERF_FORMAT_GROUP;
    attributes.exclude_kernel = 1;
    attributes.disabled = leader < 0 ? 1 : 0;
    const auto fd = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, leader, 0));
    if (fd < 0) {
      napi_throw_error(env, nullptr, "perf_event_open is refused here");
      return nullptr;
    }
    if (leader < 0) leader = fd;
  }
  ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
  return nullptr;
}

napi_value readGroup(napi_env env, napi_callback_info /*info*/) {
  std::array<uint64_t, 5> values;
  if (read(leader, values.data(), sizeof values) < 0) napi_throw_error(env, nullptr, "read failed");
  return nullptr;
}

napi_value readUsage(napi_env /*env*/, napi_callback_info /*info*/) {
  rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return nullptr;
}

std::atomic<bool> areIdle = false;
std::vector<std::thread> idleThreads;

napi_value startIdleThread(napi_env /*env*/, napi_callback_info /*info*/) {
  areIdle = true;
  idleThreads.emplace_back([] { areIdle.wait(true); });
  return nullptr;
}

napi_value stopIdleThreads(napi_env /*env*/, napi_callback_info /*info*/) {
  areIdle = false;
  areIdle.notify_all();
  for (std::thread& thread : std::exchange(idleThreads, {})) thread.join();
  return nullptr;
}

int64_t firstArgument(napi_env env, napi_callback_info info) {
  size_t count = 1;
  napi_value value = nullptr;
  int64_t number = 0;
  napi_get_cb_info(env, info, &count, &value, nullptr, nullptr);
  napi_get_value_int64(env, value, &number);
  return number;
}

// Takes the given number of page faults, up to 1,000.
napi_value touchFreshPages(napi_env env, napi_callback_info info) {
  static const auto pageBytes = static_cast<size_t>(getpagesize());
  static auto* const pages = [] {
    void* memory = mmap(nullptr, 1000 * pageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, 1000 * pageBytes, MADV_NOHUGEPAGE);
    return static_cast<char*>(memory);
  }();
  const size_t bytes = static_cast<size_t>(firstArgument(env, info)) * pageBytes;
  for (size_t at = 0; at < bytes; at += pageBytes) pages[at] = 1;
  madvise(pages, bytes, MADV_DONTNEED);
  return nullptr;
}

napi_value nap(napi_env /*env*/, napi_callback_info /*info*/) {
  usleep(50);
  return nullptr;
}

// These two act on the calling thread, which is the one that opens counters.
napi_value dropCapabilities(napi_env /*env*/, napi_callback_info /*info*/) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> none{};
  syscall(SYS_capset, &header, none.data());
  return nullptr;
}

napi_value refusePerf(napi_env env, napi_callback_info /*info*/) {
  if (!refusePerfEventOpen(EPERM)) napi_throw_error(env, nullptr, "seccomp is refused here");
  return nullptr;
}

#ifdef PAPI_VERSION
// The given number of pairs of reads, in one call. False if PAPI cannot count here.
napi_value papiPairs(napi_env env, napi_callback_info info) {
  static const int events = [] {
    int set = PAPI_NULL;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) != PAPI_OK)
      return PAPI_NULL;
    for (const char* name : {"perf::TASK-CLOCK", "perf::PAGE-FAULTS", "perf::MINOR-FAULTS"}) {
      if (PAPI_add_named_event(set, name) != PAPI_OK) return PAPI_NULL;
    }
    return PAPI_start(set) == PAPI_OK ? set : PAPI_NULL;
  }();
  const int64_t pairs = firstArgument(env, info);
  napi_value value = nullptr;
  std::array<long long, 4> counts{};
  bool counted = events != PAPI_NULL;
  for (int64_t done = 0; counted && done < 2 * pairs; ++done) counted = PAPI_read(events, counts.data()) == PAPI_OK;
  napi_get_boolean(env, counted, &value);
  return value;
}
#endif

#ifdef NVTX_VERSION
nvtxDomainHandle_t domain = nullptr;
nvtxEventAttributes_t range{};

napi_value declareRange(napi_env /*env*/, napi_callback_info /*info*/) {
  domain = nvtxDomainCreateA("baseline");
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.payloadType = NVTX_PAYLOAD_TYPE_INT64;
  range.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  range.message.registered = nvtxDomainRegisterStringA(domain, "range");
  return nullptr;
}

napi_value push(napi_env /*env*/, napi_callback_info /*info*/) {
  ++range.payload.llValue;
  nvtxDomainRangePushEx(domain, &range);
  return nullptr;
}

napi_value pop(napi_env /*env*/, napi_callback_info /*info*/) {
  nvtxDomainRangePop(domain);
  return nullptr;
}
#endif

}  // namespace

NAPI_MODULE_INIT() {
  const auto add = [&](const char* name, napi_callback callback) {
    napi_value function = nullptr;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    napi_set_named_property(env, exports, name, function);
  };
  add("empty", empty);
  add("stamp", stamp);
  add("openGroup", openGroup);
  add("readGroup", readGroup);
  add("readUsage", readUsage);
  add("startIdleThread", startIdleThread);
  add("stopIdleThreads", stopIdleThreads);
  add("touchFreshPages", touchFreshPages);
  add("nap", nap);
  add("dropCapabilities", dropCapabilities);
  add("refusePerf", refusePerf);
#ifdef PAPI_VERSION
  add("papiPairs", papiPairs);
#endif
#ifdef NVTX_VERSION
  add("declareRange", declareRange);
  add("push", push);
  add("pop", pop);
#endif
  return exports;
}
