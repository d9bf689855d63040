#include "sources/load.h"

#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/file.h"
#include "os/growth.h"
#include "os/immortal.h"
#include "producer/loop_sleeps.h"
#include "producer/pool_ledger.h"

namespace framescope::sources {

namespace {

using sinks::LoadFigure;

// This is every third round. /proc/stat counts in hundredths of a second, so a shorter stretch would be coarse.
constexpr uint64_t kLeastLoadGapNs = 250'000'000;
// Reading /proc/stat is slow on a large machine, so the gap is at least this many times what the last look took.
constexpr uint64_t kLoadGapPerCost = 1000;
constexpr uint64_t kStatTickNs = 10'000'000;

}  // namespace

LoadSource::LoadSource(producer::Intake& intake, ThreadSource& threads)
    : intake_(intake), threads_(threads), last_(look()) {}

LoadSource::Look LoadSource::look() {
  Look now{.cpus = os::allowedCpus(), .times = {}, .totals = {}};
  now.times = os::sumCpuRows(os::readWhole("/proc/stat"), now.cpus);
  const auto pool = os::immortal<producer::PoolLedger>().totalsAt(os::monotonicNs());
  const auto& sleeps = os::immortal<producer::LoopSleeps>();
  now.totals = {{LoadFigure::kThrottled, intake_.quota().totals().passedNs},
                {LoadFigure::kJobsRunning, pool.runningNs},
                {LoadFigure::kJobsQueued, pool.queuedNs},
                {LoadFigure::kPoolBusy, pool.busyNs},
                {LoadFigure::kPoolBacklog, pool.backlogNs},
                {LoadFigure::kPoolUntimed, pool.untimedNs},
                {LoadFigure::kChildrenBusy, threads_.childrenBusyNs()},
                {LoadFigure::kSleptUntilTimer, sleeps.untilTimerNs},
                {LoadFigure::kSleptUntilInput, sleeps.untilInputNs}};
  if (const auto ns = threads_.measureRunQueueNs()) now.totals[LoadFigure::kRunQueue] = *ns;
  return now;
}

std::optional<uint64_t> LoadSource::idleNsUntil(const Look& now, uint64_t cpusNs) const {
  if (!now.times || !last_.times || now.cpus != last_.cpus) return std::nullopt;
  // Some sandboxes have a /proc/stat whose numbers stand still.
  if (2 * kStatTickNs * os::growth(last_.times->allTicks, now.times->allTicks) < cpusNs) return std::nullopt;
  return std::min(cpusNs, kStatTickNs * os::growth(last_.times->idleTicks, now.times->idleTicks));
}

void LoadSource::gather(const sinks::Round& round, const sinks::Sinks& sinks) {
  const uint64_t lengthNs = round.nowNs - lookedAtNs_;
  const bool isDue = round.occasion == sinks::Round::Occasion::kPeriod && lengthNs >= std::max(kLeastLoadGapNs, gapNs_);
  if (!isDue && !round.isLast() && !round.endsPart) return;
  const uint64_t beforeNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0);
  Look now = look();
  gapNs_ = kLoadGapPerCost * (os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(beforeNs) - beforeNs);

  std::string payload;
  const auto add = [&](LoadFigure figure, uint64_t ns) {
    sinks::appendVarints(payload, {static_cast<uint64_t>(figure), ns});
  };
  sinks::appendVarints(payload, {lengthNs});
  const uint64_t cpusNs = now.cpus.size() * lengthNs;
  if (cpusNs > 0) add(LoadFigure::kCpus, cpusNs);
  if (now.times) add(LoadFigure::kMachineCpus, now.times->machineCpus * lengthNs);
  if (const auto idleNs = idleNsUntil(now, cpusNs)) add(LoadFigure::kIdle, *idleNs);
  for (const auto& [figure, ns] : now.totals) add(figure, os::growth(last_.totals[figure], ns));
  sinks.addBlock(sinks::BlockType::kLoad, payload, round);
  last_ = std::move(now);
  lookedAtNs_ = round.nowNs;
}

}  // namespace framescope::sources
