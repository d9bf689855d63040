#pragma once

#include <napi.h>

// Publishes the calling thread's JavaScript heap while a capture runs. Only Node's threads may call these.
namespace framescope::bind {

enum class HeapMoment : uint8_t { kBeforePoll, kAfterMinorCollection, kAfterFullCollection };

void startWatchingHeap(napi_env env, void* isolate);
void stopWatchingHeap();

// After a collection, and before the event loop waits. It does nothing if the last look was a moment ago.
void lookAtHeap(HeapMoment moment);

void exportHeapWatch(Napi::Env env, Napi::Object exports);

}  // namespace framescope::bind
