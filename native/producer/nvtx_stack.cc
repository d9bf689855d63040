#include "producer/nvtx_stack.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "os/file.h"

namespace framescope::producer {

namespace {

constexpr size_t kMostRemembered = 4096;

std::atomic<bool> hasWarnedOfCrossing = false;

[[gnu::noinline]] void warnOfCrossing(const Scope& ended, const Scope& inner) {
  if (hasWarnedOfCrossing.exchange(true)) return;
  const auto nameOf = [](const Scope& scope) { return scope.declaration.domain + ":" + scope.declaration.name; };
  os::warnOnStderr("a call of " + nameOf(ended) + " ended while one of " + nameOf(inner) +
                   " inside it was still open, so NVTX tools show wrong lengths for both. End the inner "
                   "call first, declare the two in different domains, or use start().");
}

}  // namespace

void NvtxStack::push(const Scope& scope, nvtx::Payload payload) {
  if (open_.size() == kMostRemembered) open_.erase(open_.begin(), open_.begin() + (kMostRemembered / 2));
  open_.push_back(&scope);
  nvtx::push(scope.label, payload);
}

void NvtxStack::pop(const Scope& scope) {
  nvtx::pop(scope.label);
  const auto innermostFirst = std::views::reverse(open_);
  const auto top =
      std::ranges::find(innermostFirst, scope.label.domain, [](const Scope* open) { return open->label.domain; });
  if (top == innermostFirst.end()) return;
  if (*top != &scope) warnOfCrossing(scope, **top);
  open_.erase(std::next(top).base());
}

}  // namespace framescope::producer
