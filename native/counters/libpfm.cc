#include "counters/libpfm.h"

#include <dlfcn.h>
#include <linux/perf_event.h>

#include <array>
#include <mutex>

#include "os/immortal.h"
#include "os/seccomp.h"

namespace framescope::counters {

namespace {

// The little that we need of libpfm4's binary interface, so that building needs none of its headers.
struct EncodingRequest {
  perf_event_attr* attributes = nullptr;
  char** fullName = nullptr;
  size_t size = sizeof(EncodingRequest);
  std::array<int, 4> answers{};
};
constexpr int kKernelAndUser = 0x09;
constexpr int kForPerfEvents = 1;
constexpr int kNotFound = -4;

struct Libpfm {
  std::mutex mutex;
  int (*encode)(const char*, int, int, EncodingRequest*) = nullptr;
  const char* (*describe)(int) = nullptr;

  Libpfm() {
    void* library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return;
    const auto initialize = reinterpret_cast<int (*)()>(dlsym(library, "pfm_initialize"));
    describe = reinterpret_cast<decltype(describe)>(dlsym(library, "pfm_strerror"));
    if (initialize == nullptr || describe == nullptr || initialize() != 0) return;
    encode = reinterpret_cast<decltype(encode)>(dlsym(library, "pfm_get_os_event_encoding"));
  }
};

}  // namespace

VendorEvent encodeVendorEvent(const std::string& name) {
  VendorEvent event;
  // As it starts, the library opens events to see which exist.
  if (!os::seccomp::survives({SYS_perf_event_open})) {
    event.status = VendorEvent::Status::kForbidden;
    return event;
  }
  auto& libpfm = os::immortal<Libpfm>();
  if (libpfm.encode == nullptr) return event;
  // With room to spare, because the library may know a longer perf_event_attr than we do.
  std::array<perf_event_attr, 4> room{};
  EncodingRequest request{.attributes = room.data()};
  const std::scoped_lock lock(libpfm.mutex);
  if (const int error = libpfm.encode(name.c_str(), kKernelAndUser, kForPerfEvents, &request)) {
    event.status = error == kNotFound ? VendorEvent::Status::kUnknown : VendorEvent::Status::kMalformed;
    event.cause = libpfm.describe(error);
    return event;
  }
  const perf_event_attr& attributes = room.front();
  event.status = VendorEvent::Status::kEncoded;
  event.counter = {.type = attributes.type,
                   .config = attributes.config,
                   .config1 = attributes.config1,
                   .config2 = attributes.config2,
                   .excludeUser = attributes.exclude_user != 0,
                   .excludeKernel = attributes.exclude_kernel != 0};
  return event;
}

}  // namespace framescope::counters
