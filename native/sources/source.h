#pragma once

#include "sinks/sink.h"

namespace framescope::sources {

// Something that the drain looks at for itself, as opposed to the records that threads put in their rings.
class Source {
 public:
  virtual ~Source() = default;
  // Called in every round, before the rings are emptied. Each source decides how often it has news.
  virtual void gather(const sinks::Round& round, const sinks::Sinks& sinks) = 0;
};

// A little under the drain's period. A source that waits this long looks once in each, however often readers poll.
constexpr uint64_t kOncePerPeriodNs = 90'000'000;

}  // namespace framescope::sources
