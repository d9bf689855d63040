#include "session/capture_slots.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <utility>

#include "os/fatal_signals.h"
#include "os/immortal.h"

namespace framescope::session {

namespace {

using producer::kSlots;
using producer::Slot;
using producer::Switchboard;

// It keeps a file less than 250 ms behind.
constexpr uint64_t kDrainPeriodNs = 100'000'000;

// Node ends by exit() whether the program returns, calls process.exit() or throws. Bun ends by quick_exit().
void flushAtExit() {
  for (const Slot slot : {producer::kProgramSlot, producer::kCommandSlot}) {
    try {
      CaptureSlots::instance().stop(slot);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the file then reads as cut off
    }
  }
}

}  // namespace

CaptureSlots& CaptureSlots::instance() { return os::immortal<CaptureSlots>(); }

Captures CaptureSlots::running() {
  const std::scoped_lock lock(mutex_);
  Captures captures;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (captures_[slot] && !captures_[slot]->hasFailed()) captures[slot] = captures_[slot];
  }
  return captures;
}

bool CaptureSlots::start(Slot slot, const CaptureOptions& options) {
  // Releasing these may join the service thread, so they are declared before the locks.
  auto serviceThread = os::ServiceThread::acquire();
  std::shared_ptr<Capture> capture;
  const std::scoped_lock drainLock(drainMutex_);
  if (running()[slot]) return false;
  capture = std::make_shared<Capture>(options, starts_[slot] + 1);
  std::call_once(exitHook_, [] {
    static_cast<void>(std::atexit(flushAtExit));
    static_cast<void>(std::at_quick_exit(flushAtExit));
  });
  serviceThread->setTask([](bool isWoken) { return instance().serve(isWoken); });

  std::swap(serviceThreads_[slot], serviceThread);
  const auto intake = capture->intake();
  {
    const std::scoped_lock lock(mutex_);
    std::swap(captures_[slot], capture);
    ++starts_[slot];
  }
  Switchboard::instance().connect(slot, intake);
  if (options.stacks) os::ServiceThread::wake();
  return true;
}

std::optional<CaptureResult> CaptureSlots::stop(Slot slot) {
  std::shared_ptr<os::ServiceThread> serviceThread;
  std::shared_ptr<Capture> capture;
  const std::scoped_lock drainLock(drainMutex_);
  {
    const std::scoped_lock lock(mutex_);
    if (!captures_[slot]) return std::nullopt;
    std::swap(captures_[slot], capture);
  }
  std::swap(serviceThreads_[slot], serviceThread);
  Switchboard::instance().connect(slot, nullptr);
  return capture->finish();
}

uint64_t CaptureSlots::serve(bool isWoken) {
  const std::scoped_lock drainLock(drainMutex_);
  const bool isDrainDue = isWoken || os::monotonicNs() >= drainDueNs_;
  const bool isDying = os::fatal_signals::isHeld();
  uint64_t waitNs = kDrainPeriodNs;
  const Captures captures = running();
  for (const Slot slot : {producer::kCommandSlot, producer::kProgramSlot}) {
    const auto& capture = captures[slot];
    if (!capture) continue;
    try {
      waitNs = std::min(waitNs, capture->sample().value_or(waitNs));
      if (isDying) {
        capture->finish();
      } else if (isDrainDue) {
        capture->drain();
      }
    } catch (const std::exception& error) {
      capture->fail(error.what());
    }
    if (capture->hasFailed() || isDying) Switchboard::instance().connect(slot, nullptr);
  }
  if (isDying) os::fatal_signals::release();
  const uint64_t nowNs = os::monotonicNs();
  if (isDrainDue) drainDueNs_ = nowNs + kDrainPeriodNs;
  return std::min(waitNs, drainDueNs_ - std::min(drainDueNs_, nowNs));
}

}  // namespace framescope::session
