#pragma once

#include <string>

#include "counters/event.h"

namespace framescope::counters {

// Why the event did not open, and the cure. `error` is Group::error().
std::string explainRefusal(const Event& event, int error);

}  // namespace framescope::counters
