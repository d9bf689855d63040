#include "counters/passes.h"

#include <algorithm>

#include "counters/plan.h"

namespace framescope::counters {

Pass selectPass(const EventList& list, PassChoice choice) {
  Pass result{.list = {.events = {}, .singleGroup = list.singleGroup}};
  const Plan plan = makePlan(list, Threads::kSelf);
  size_t countable = 0;
  for (size_t index = 0; index < list.events.size(); ++index) {
    const EventStatus& status = plan.statuses[index];
    auto pass = static_cast<size_t>(std::max(status.group, 0));
    if (choice.groupSize > 0 && status.source != Source::kNone) pass = countable++ / choice.groupSize;
    result.passes = std::max(result.passes, pass + 1);
    if (pass == choice.pass) result.list.events.push_back(list.events[index]);
  }
  return result;
}

}  // namespace framescope::counters
