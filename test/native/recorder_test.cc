#include "producer/recorder.h"

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "producer/span_slots.h"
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

TEST_CASE("calls and spans allocate nothing" * doctest::skip(__sanitizer_install_malloc_and_free_hooks == nullptr)) {
  __sanitizer_install_malloc_and_free_hooks([](const volatile void*, size_t) { ++allocations; },
                                            [](const volatile void*) {});
  const producer::Scope scope = frameScope();
  const producer::Flow flow;
  producer::Recorder recorder(session::Capture(session::CaptureOptions()).intake(), flow);
  recorder.prepare(scope);
  producer::SpanSlots slots;
  const producer::Recorder::Lineage lineage{};
  const auto overlapTwoSpans = [&] {
    const std::array taken{slots.take().slot, slots.take().slot};
    for (const uint32_t slot : taken) recorder.startSpan(1, slot, {}, &lineage);
    for (const uint32_t slot : taken) {
      recorder.setOnSpan(slot, 0, 1.5);
      recorder.endSpan(slot);
      slots.release(slot);
    }
  };
  overlapTwoSpans();
  const uint64_t prepared = allocations;
  REQUIRE(prepared > 0);
  for (int call = 0; call < 10'000; ++call) {
    recorder.begin(1, {});
    recorder.set(1, 0, 1.5);
    recorder.next(1, {});
    recorder.end(1);
    overlapTwoSpans();
  }
  CHECK(allocations == prepared);
}

TEST_CASE("a span's handle is good until it ends or, as the oldest of too many, is given up") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases in every run
  producer::SpanSlots slots;
  std::deque<producer::SpanSlots::Taken> open;
  for (uint32_t step = 0; step < 4 * producer::kMaxSpans; ++step) {
    if (open.size() < 8 || random() % 4 != 0) {
      open.push_back(slots.take());
      if (open.size() <= producer::kMaxSpans) continue;
      REQUIRE_FALSE(slots.find(open.front().handle));
      open.pop_front();
    } else {
      const auto offset = static_cast<std::ptrdiff_t>(random() % 8);
      const auto ended = random() % 2 == 0 ? open.begin() + offset : open.end() - 1 - offset;
      REQUIRE(slots.find(ended->handle) == ended->slot);
      slots.release(ended->slot);
      REQUIRE_FALSE(slots.find(ended->handle));
      open.erase(ended);
    }
  }
}

TEST_CASE("past the ring's cap, records are dropped and counted") {
  constexpr uint64_t kFitting = producer::Ring::kMaxChunks * (producer::Ring::kChunkWords / producer::kRecordWords);
  producer::Scope scope;
  scope.id = 1;
  const auto running = std::make_shared<session::Capture>(session::CaptureOptions());
  const producer::Flow flow;
  producer::Recorder recorder(running->intake(), flow);
  recorder.prepare(scope);
  for (uint64_t call = 0; call < kFitting + 123; ++call) {
    recorder.begin(1, {});
    recorder.end(1);
  }
  CHECK(running->finish().dropped == 123);
}
