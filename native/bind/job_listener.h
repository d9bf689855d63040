#pragma once

#include <cstdint>

#include "os/libraries.h"

// Under the preload, JavaScript makes frames of the jobs that any addon queues. Each thread has its own listener.
namespace framescope::bind {

bool hasJobListener();
// The span that the job is to belong to, or 0.
uint64_t offerJob(const os::Library& library);
void tellOfDelivery(uint64_t span);

}  // namespace framescope::bind
