#include "counters/switch_page.h"

#include <atomic>
#include <ctime>

namespace framescope::counters {

namespace {

bool seesASleep(const SwitchPage& page, bool counts) {
  // A sleep this short can be over before the thread has left its CPU, so a longer one may follow.
  for (const long ns : {10'000, 1'000'000}) {
    const auto [stamp, switches] = std::pair(page.stamp(), page.switches());
    const timespec sleep{.tv_sec = 0, .tv_nsec = ns};
    nanosleep(&sleep, nullptr);
    if (page.stamp() != stamp && (!counts || page.switches() > switches)) return true;
  }
  return false;
}

}  // namespace

std::unique_ptr<SwitchPage> SwitchPage::create(bool counts) {
  const Counter counter{.type = PERF_TYPE_SOFTWARE,
                        .config = counts ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_DUMMY,
                        .excludeKernel = !counts};
  auto event = MappedEvent::create(Group({&counter, 1}, {}), MappedEvent::Extent::kState);
  if (!event) return nullptr;
  auto page = std::make_unique<SwitchPage>(std::move(event));
  // The trial tests the kernel, so one thread's success holds for the whole process.
  static std::atomic<bool> hasCounted = false;
  if (hasCounted) return page;
  if (!seesASleep(*page, counts)) return nullptr;
  if (counts) hasCounted = true;
  return page;
}

}  // namespace framescope::counters
