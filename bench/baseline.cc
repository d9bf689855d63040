// The least that an addon could do for each job. framescope's costs are ratios to these.
#include <linux/perf_event.h>
#include <node_api.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <thread>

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
  for (const auto event : {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN,
                           PERF_COUNT_SW_PAGE_FAULTS_MAJ}) {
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

napi_value startIdleThread(napi_env /*env*/, napi_callback_info /*info*/) {
  std::thread(pause).detach();
  return nullptr;
}

#ifdef PAPI_VERSION
// The given number of pairs of reads, in one call. False if PAPI cannot count here.
napi_value papiPairs(napi_env env, napi_callback_info info) {
  static const int events = [] {
    int set = PAPI_NULL;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) != PAPI_OK)
      return PAPI_NULL;
    for (const char* name :
         {"counters::TASK-CLOCK", "counters::PAGE-FAULTS", "counters::MINOR-FAULTS", "counters::MAJOR-FAULTS"}) {
      if (PAPI_add_named_event(set, name) != PAPI_OK) return PAPI_NULL;
    }
    return PAPI_start(set) == PAPI_OK ? set : PAPI_NULL;
  }();
  size_t count = 1;
  napi_value value = nullptr;
  int64_t pairs = 0;
  napi_get_cb_info(env, info, &count, &value, nullptr, nullptr);
  napi_get_value_int64(env, value, &pairs);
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
  add("startIdleThread", startIdleThread);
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
