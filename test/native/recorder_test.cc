#include "producer/recorder.h"

#include <doctest/doctest.h>

#include "session/capture.h"
#include "staged_kernel.h"

using namespace framescope;

// The sanitizers own malloc, and tell a program of each call through this.
extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(  // NOLINT(bugprone-reserved-identifier)
    void (*onMalloc)(const volatile void*, size_t), void (*onFree)(const volatile void*));

namespace {

thread_local uint64_t allocations = 0;

producer::Scope frameScope() {
  producer::Scope scope;
  scope.id = 1;
  scope.declaration.isFrames = true;
  scope.declaration.fieldCount = 1;
  scope.declaration.events = test::softwareEvents();
  return scope;
}

}  // namespace

TEST_CASE("the synchronous path allocates nothing" *
          doctest::skip(__sanitizer_install_malloc_and_free_hooks == nullptr)) {
  __sanitizer_install_malloc_and_free_hooks([](const volatile void*, size_t) { ++allocations; },
                                            [](const volatile void*) {});
  const producer::Scope scope = frameScope();
  producer::Recorder recorder(session::Capture(session::CaptureOptions()).intake());
  recorder.prepare(scope);
  const uint64_t prepared = allocations;
  REQUIRE(prepared > 0);
  for (int call = 0; call < 10'000; ++call) {
    recorder.begin(1, {});
    recorder.set(1, 0, 1.5);
    recorder.next(1, {});
    recorder.end(1);
  }
  CHECK(allocations == prepared);
}

TEST_CASE("past the ring's cap, records are dropped and counted") {
  constexpr uint64_t kFitting = producer::Ring::kMaxChunks * (producer::Ring::kChunkWords / producer::kRecordWords);
  producer::Scope scope;
  scope.id = 1;
  const auto running = std::make_shared<session::Capture>(session::CaptureOptions());
  producer::Recorder recorder(running->intake());
  recorder.prepare(scope);
  for (uint64_t call = 0; call < kFitting + 123; ++call) {
    recorder.begin(1, {});
    recorder.end(1);
  }
  CHECK(running->finish().dropped == 123);
}
