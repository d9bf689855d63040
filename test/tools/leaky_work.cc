// An addon whose jobs allocate in each of malloc's ways. `allocate(bytes, keeps, forks)` gives a promise.
#include <malloc.h>
#include <node_api.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>

// NOLINTBEGIN(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory, clang-analyzer-unix.Malloc): its purpose
namespace {

constexpr size_t kBlocks = 64;
constexpr size_t kAlignment = 64;

struct Job {
  uint32_t bytes = 0;
  bool keeps = false;
  bool forks = false;
  int status = 0;
  napi_deferred deferred = nullptr;
  napi_async_work work = nullptr;
};

// Each kept block points to the one before, so that the leak sanitizer has nothing to report.
std::atomic<void*> lastKept = nullptr;

void* allocateBlock(size_t way, size_t bytes) {
  void* block = nullptr;
  switch (way % 5) {
    case 0: return std::malloc(bytes);
    case 1: return std::calloc(1, bytes);
    case 2: return std::realloc(std::malloc(bytes / 2), bytes);
    case 3: return memalign(kAlignment, bytes);
    default: return posix_memalign(&block, kAlignment, bytes) == 0 ? block : nullptr;
  }
}

void allocateBlocks(const Job& job) {
  for (size_t index = 0; index < kBlocks; ++index) {
    void* const block = allocateBlock(index, job.bytes / kBlocks);
    std::memset(block, 1, job.bytes / kBlocks);
    *static_cast<void* volatile*>(block) = job.keeps ? lastKept.exchange(block) : nullptr;
    if (!job.keeps) std::free(block);
  }
}

void execute(napi_env /*env*/, void* data) {
  Job& job = *static_cast<Job*>(data);
  const pid_t child = job.forks ? fork() : -1;
  allocateBlocks(job);
  if (child == 0) _exit(0);
  if (child > 0) waitpid(child, &job.status, 0);
}

void complete(napi_env env, napi_status /*status*/, void* data) {
  const std::unique_ptr<Job> job(static_cast<Job*>(data));
  napi_value status = nullptr;
  napi_create_int32(env, job->status, &status);
  napi_resolve_deferred(env, job->deferred, status);
  napi_delete_async_work(env, job->work);
}

napi_value start(napi_env env, napi_callback_info info) {
  std::array<napi_value, 3> given{};
  size_t count = given.size();
  napi_get_cb_info(env, info, &count, given.data(), nullptr, nullptr);
  auto* job = new Job;
  napi_get_value_uint32(env, given[0], &job->bytes);
  napi_get_value_bool(env, given[1], &job->keeps);
  napi_get_value_bool(env, given[2], &job->forks);
  napi_value promise = nullptr;
  napi_value name = nullptr;
  napi_create_promise(env, &job->deferred, &promise);
  napi_create_string_utf8(env, "allocate", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(env, nullptr, name, execute, complete, job, &job->work);
  napi_queue_async_work(env, job->work);
  return promise;
}

}  // namespace
// NOLINTEND(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory, clang-analyzer-unix.Malloc)

NAPI_MODULE_INIT() {
  // V8 puts its code there in about one start of a hundred, and malloc's first arena then goes on elsewhere.
  [[maybe_unused]] const void* const obstacle =
      mmap(sbrk(0), 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  napi_value allocate = nullptr;
  napi_create_function(env, "allocate", NAPI_AUTO_LENGTH, start, nullptr, &allocate);
  return allocate;
}
