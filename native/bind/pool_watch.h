#pragma once

#include <cstdint>

namespace framescope::bind {

// How many threads libuv's pool gets if it starts now.
uint32_t poolSizeSetting();

// Whether this Node lets us hear of the jobs in libuv's pool.
bool canWatchPool();
// The pool is watched while any thread wants that. Each that has started must stop.
void startWatchingPool();
void stopWatchingPool();
// A program that starts or stops tracing of its own turns our categories off, and this turns them on again.
void keepWatchingPool();

// Set while this thread queues jobs of framescope's own. They are no steps of the call whose code is running.
bool& isQueuingOwnJobs();

}  // namespace framescope::bind
