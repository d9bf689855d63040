#pragma once

#include <cmath>
#include <utility>

#include "os/immortal.h"
#include "producer/intake.h"
#include "producer/pool_ledger.h"
#include "sinks/json.h"
#include "sources/source.h"

namespace framescope::sources {

// What the process has to share: its CPU quota, and libuv's threads. It also keeps the quota's totals fresh.
class LimitSource : public Source {
 public:
  explicit LimitSource(producer::Intake& intake) : intake_(intake) {}

  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override {
    if (round.occasion == sinks::Round::Occasion::kReading) return;
    intake_.quota().follow(round.isThorough);
    intake_.quota().refresh();
    const std::pair limits(std::lround(1000 * intake_.quota().cores()),
                           os::immortal<producer::PoolLedger>().fullSize());
    if (limits == std::exchange(described_, limits)) return;
    sinks.describe(sinks::JsonObject()
                       .text("type", "limits")
                       .number("quotaMillicores", limits.first)
                       .number("poolThreads", limits.second)
                       .str(),
                   "limits");
  }

 private:
  producer::Intake& intake_;
  std::pair<long, uint32_t> described_;
};

}  // namespace framescope::sources
