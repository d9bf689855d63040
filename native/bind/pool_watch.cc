// Hears of each job in libuv's pool: when it is queued, begins, ends and is delivered.
//
// Node already tells of these moments as trace events, for its own jobs and for those of every Node-API addon. So we
// put a controller of ours in front of Node's, and turn on a few categories for it alone. No addon is touched, and no
// pointer into one is kept, so it may be unloaded at any time. The program's own traces pass through unchanged.
#include "bind/pool_watch.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <span>
#include <string_view>

#include "bind/bindings.h"
#include "bind/job_listener.h"
#include "memory/allocations.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/immortal.h"
#include "os/threads.h"
#include "producer/pool_ledger.h"

namespace framescope::bind {

// v8::TracingController, which is the same from Node 20 to 26, as `findNodes` checks before any call. It is not in an
// unnamed namespace, where the compiler would assume that ours is its only subclass.
class TracingController {  // NOLINT(misc-use-internal-linkage)
 public:
  virtual ~TracingController() = default;
  virtual uint8_t* flagsOf(const char* categories) = 0;
  virtual uint64_t add(char phase, const uint8_t* flags, const char* name, const char* scope, uint64_t id,
                       uint64_t bindId, int32_t count, const char** names, const uint8_t* types, const uint64_t* values,
                       void* convertibles, unsigned options) = 0;
  virtual uint64_t addAt(char phase, const uint8_t* flags, const char* name, const char* scope, uint64_t id,
                         uint64_t bindId, int32_t count, const char** names, const uint8_t* types,
                         const uint64_t* values, void* convertibles, unsigned options, int64_t time) = 0;
  virtual void updateDuration(const uint8_t* flags, const char* name, uint64_t handle) = 0;
  virtual void addObserver(void* observer) = 0;
  virtual void removeObserver(void* observer) = 0;
};

namespace {

using producer::PoolLedger;

// A category's flags. Node sends its events if either is set, and only the program sets the first.
constexpr uint8_t kForRecording = 1;
constexpr uint8_t kForCallback = 4;

enum Category : uint8_t { kQueue, kWork, kFiles, kFolders, kNames, kCategories };
constexpr std::array<const char*, kCategories> kCategoryNames{
    "node,node.threadpoolwork,node.threadpoolwork.async", "node,node.threadpoolwork,node.threadpoolwork.sync",
    "node,node.fs,node.fs.async", "node,node.fs_dir,node.fs_dir.async", "node,node.dns,node.dns.native"};

uint32_t poolSizeOf(const char* setting) {
  return setting == nullptr ? 4 : std::clamp(static_cast<uint32_t>(std::strtol(setting, nullptr, 10)), 1U, 1024U);
}

const uint64_t* findTopOfStack() {
  pthread_attr_t attributes;
  void* bottom = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return nullptr;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return static_cast<const uint64_t*>(bottom) + (size / sizeof(uint64_t));
}

const uint64_t* topOfStack() {
  thread_local const uint64_t* const top = findTopOfStack();
  return top;
}

// Null unless allocations are sampled.
memory::JobOrigins* jobOrigins() {
  memory::Allocations* allocations = memory::Allocations::running();
  return allocations != nullptr ? &allocations->origins() : nullptr;
}

void noteQueued(Category category, std::string_view name, uint64_t id) {
  // The other queries go to a server, and not to the pool.
  if (category == kNames && !name.starts_with("lookup")) return;
  auto& ledger = os::immortal<PoolLedger>();
  if (!ledger.hasSeenJob()) {
    const auto first = os::firstSetting("UV_THREADPOOL_SIZE");
    const auto [least, most] = std::minmax({poolSizeOf(first ? first->c_str() : nullptr), poolSizeSetting()});
    ledger.setSizes(least, most);
  }
  if (isQueuingOwnJobs()) {
    ledger.queue(id, {.name = "framescope", .isTimed = true, .queuedNs = os::monotonicNs()});
    return;
  }
  producer::Job job{.name = category == kQueue ? name : "fs", .isTimed = category == kQueue};
  if (category == kNames) job.name = "dns";
  auto* origins = job.name == "node_api" ? jobOrigins() : nullptr;
  if (origins != nullptr && topOfStack() != nullptr) origins->noteQueued(id, topOfStack());
  bool isWanted = false;
  withDispatcher([&](producer::Dispatcher& dispatcher) { isWanted = dispatcher.claim(job); });
  if (job.name == "node_api") {
    const bool isOffered = job.library == nullptr && hasJobListener();
    if (job.library == nullptr && (isWanted || isOffered)) job.library = os::callingLibrary();
    if (isOffered && job.library != nullptr) job.offeredTo = offerJob(*job.library);
    if (job.offeredTo != 0)
      withDispatcher([&](producer::Dispatcher& dispatcher) { dispatcher.give(job, job.offeredTo); });
    job.name = job.library != nullptr ? std::string_view(job.library->name) : "addon";
  }
  job.queuedNs = os::monotonicNs();
  ledger.queue(id, job);
}

// Cached, since asking would be a system call for each job.
pid_t ownTid() {
  thread_local const pid_t tid = os::currentTid();
  return tid;
}

void noteDelivered(uint64_t id) {
  if (auto* origins = jobOrigins()) origins->noteDelivered(id);
  const auto job = os::immortal<PoolLedger>().deliver(id, os::monotonicNs());
  if (job && job->owner != 0) withDispatcher([&](producer::Dispatcher& dispatcher) { dispatcher.deliver(*job); });
  if (job && job->offeredTo != 0) tellOfDelivery(job->offeredTo);
}

// Only a few frames lie above this one, and they hold every register that libuv's thread keeps across a call.
[[gnu::noinline]] void noteBegunHere() {
  constexpr ptrdiff_t kMostWords = 256;
  const uint64_t* const top = topOfStack();
  const auto* here = static_cast<const uint64_t*>(__builtin_frame_address(0));
  const auto words = static_cast<size_t>(std::clamp<ptrdiff_t>(top != nullptr ? top - here : 0, 0, kMostWords));
  const uint64_t id = os::immortal<PoolLedger>().begin(ownTid(), {here, words}, os::monotonicNs());
  if (auto* origins = jobOrigins()) origins->noteRunning(id);
}

void noteEnded() {
  os::immortal<PoolLedger>().end(ownTid(), os::monotonicNs());
  if (auto* origins = jobOrigins()) origins->noteRunning(0);
}

[[gnu::noinline]] void noteBegun() {
  __builtin_unwind_init();
  noteBegunHere();
  // A tail call would take the registers off the stack again.
  asm volatile("");
}

class PoolWatch final : public TracingController {
 public:
  [[nodiscard]] bool isPossible() const { return nodes_ != nullptr; }

  void start() {
    const std::scoped_lock lock(mutex_);
    if (watchers_++ > 0) return;
    if (current_() == nodes_) install_(this);
    setFlags(true);
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    if (--watchers_ > 0) return;
    setFlags(false);
    if (current_() == this) install_(nodes_);
    os::immortal<PoolLedger>().clear();
  }

  void restore() {
    if ((__atomic_load_n(flags_[kQueue], __ATOMIC_RELAXED) & kForCallback) != 0) return;
    const std::scoped_lock lock(mutex_);
    os::immortal<PoolLedger>().clear();
    setFlags(watchers_ > 0);
  }

  // Node is built without type information, so the sanitizer cannot check the calls of its controller.
  [[gnu::no_sanitize("vptr")]] uint8_t* flagsOf(const char* categories) override { return nodes_->flagsOf(categories); }

  [[gnu::no_sanitize("vptr")]] uint64_t add(char phase, const uint8_t* flags, const char* name, const char* scope,
                                            uint64_t id, uint64_t bindId, int32_t count, const char** names,
                                            const uint8_t* types, const uint64_t* values, void* convertibles,
                                            unsigned options) override {
    const auto category = static_cast<Category>(std::ranges::find(flags_, flags) - flags_.begin());
    if (category != kCategories) {
      hear(category, phase, name, id);
      if ((__atomic_load_n(flags, __ATOMIC_RELAXED) & kForRecording) == 0) return 0;
    }
    return nodes_->add(phase, flags, name, scope, id, bindId, count, names, types, values, convertibles, options);
  }

  [[gnu::no_sanitize("vptr")]] uint64_t addAt(char phase, const uint8_t* flags, const char* name, const char* scope,
                                              uint64_t id, uint64_t bindId, int32_t count, const char** names,
                                              const uint8_t* types, const uint64_t* values, void* convertibles,
                                              unsigned options, int64_t time) override {
    return nodes_->addAt(phase, flags, name, scope, id, bindId, count, names, types, values, convertibles, options,
                         time);
  }

  [[gnu::no_sanitize("vptr")]] void updateDuration(const uint8_t* flags, const char* name, uint64_t handle) override {
    nodes_->updateDuration(flags, name, handle);
  }
  [[gnu::no_sanitize("vptr")]] void addObserver(void* observer) override { nodes_->addObserver(observer); }
  [[gnu::no_sanitize("vptr")]] void removeObserver(void* observer) override { nodes_->removeObserver(observer); }

 private:
  using Current = TracingController* (*)();
  using Install = void (*)(TracingController*);

  // Node's controller, or null unless its vtable has the V8 functions that we expect. Their symbols give their types.
  [[nodiscard]] TracingController* findNodes() const {
    TracingController* nodes = current_ != nullptr && install_ != nullptr ? current_() : nullptr;
    if (nodes == nullptr) return nullptr;
    void* const* table = *reinterpret_cast<void* const**>(nodes);
    const auto method = [](const std::string& name) {
      return dlsym(RTLD_DEFAULT, ("_ZN2v88platform7tracing17TracingController" + name).c_str());
    };
    const std::string arguments =
        "EcPKhPKcS6_mmiPS6_S4_PKmPSt10unique_ptrINS_24ConvertableToTraceFormatESt14default_deleteISB_EEj";
    const bool isKnown = table[2] == method("23GetCategoryGroupEnabledEPKc") &&
                         table[3] == method("13AddTraceEvent" + arguments) &&
                         table[4] == method("26AddTraceEventWithTimestamp" + arguments + "l");
    return isKnown ? nodes : nullptr;
  }

  // Each place in Node asks once where its category's flags are, so they must be the ones that Node's controller gives.
  [[nodiscard]] std::array<uint8_t*, kCategories> findFlags() {
    std::array<uint8_t*, kCategories> flags{};
    if (nodes_ != nullptr)
      std::ranges::transform(kCategoryNames, flags.begin(), [&](const char* name) { return flagsOf(name); });
    return flags;
  }

  void setFlags(bool isOn) {
    for (uint8_t* flags : flags_) {  // NOLINT(misc-const-correctness): the built-ins write through it
      if (isOn) {
        __atomic_fetch_or(flags, kForCallback, __ATOMIC_RELAXED);
      } else {
        __atomic_fetch_and(flags, static_cast<uint8_t>(~kForCallback), __ATOMIC_RELAXED);
      }
    }
  }

  static void hear(Category category, char phase, const char* name, uint64_t id) noexcept {
    try {
      if (phase == 'b') noteQueued(category, name, id);
      if (phase == 'B') noteBegun();
      if (phase == 'E') noteEnded();
      if (phase == 'e') noteDelivered(id);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory, which costs one job its link
    }
  }

  Current current_ = reinterpret_cast<Current>(dlsym(RTLD_DEFAULT, "_ZN4node20GetTracingControllerEv"));
  Install install_ =
      reinterpret_cast<Install>(dlsym(RTLD_DEFAULT, "_ZN4node20SetTracingControllerEPN2v817TracingControllerE"));
  TracingController* nodes_ = findNodes();
  std::array<uint8_t*, kCategories> flags_ = findFlags();
  std::mutex mutex_;
  int watchers_ = 0;
};

}  // namespace

// NOLINTNEXTLINE(concurrency-mt-unsafe): libuv reads it the same way
uint32_t poolSizeSetting() { return poolSizeOf(std::getenv("UV_THREADPOOL_SIZE")); }

bool& isQueuingOwnJobs() {
  thread_local bool isQueuing = false;
  return isQueuing;
}

bool canWatchPool() { return os::immortal<PoolWatch>().isPossible(); }
void startWatchingPool() { os::immortal<PoolWatch>().start(); }
void stopWatchingPool() { os::immortal<PoolWatch>().stop(); }
void keepWatchingPool() { os::immortal<PoolWatch>().restore(); }

}  // namespace framescope::bind
