#include "session/capture_slots.h"

#include <cstdlib>
#include <exception>
#include <utility>

#include "os/immortal.h"

namespace framescope::capture {

namespace {

// Node ends by exit() whether the program returns, calls process.exit() or throws. Bun ends by quick_exit().
void flushAtExit() {
  for (const Slot slot : {kProgramSlot, kCommandSlot}) {
    try {
      Hub::instance().stop(slot);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the file then reads as cut off
    }
  }
}

}  // namespace

Hub& Hub::instance() { return os::immortal<Hub>(); }

void Hub::join(Signal& signal) {
  const std::scoped_lock lock(mutex_);
  signals_.push_back(&signal);
  signal = kCapturesChanged;
}

void Hub::leave(Signal& signal) {
  const std::scoped_lock lock(mutex_);
  std::erase(signals_, &signal);
}

Captures Hub::acknowledge(Signal& signal, bool toolAttached) {
  const std::scoped_lock lock(mutex_);
  Captures captures = runningLocked();
  signal = toolAttached || staysActive_ || captures != Captures() ? kActive : 0;
  return captures;
}

void Hub::stayActive() {
  const std::scoped_lock lock(mutex_);
  staysActive_ = true;
  signalAll();
}

Captures Hub::running() {
  const std::scoped_lock lock(mutex_);
  return runningLocked();
}

Captures Hub::runningLocked() {
  Captures captures;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (captures_[slot] && !captures_[slot]->hasFailed()) captures[slot] = captures_[slot];
  }
  return captures;
}

bool Hub::start(Slot slot, const CaptureOptions& options) {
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
  serviceThread->setTask([] { instance().drainAll(); });

  const std::scoped_lock lock(mutex_);
  std::swap(captures_[slot], capture);
  std::swap(serviceThreads_[slot], serviceThread);
  ++starts_[slot];
  signalAll();
  return true;
}

std::optional<CaptureResult> Hub::stop(Slot slot) {
  std::shared_ptr<os::ServiceThread> serviceThread;
  std::shared_ptr<Capture> capture;
  const std::scoped_lock drainLock(drainMutex_);
  {
    const std::scoped_lock lock(mutex_);
    if (!captures_[slot]) return std::nullopt;
    std::swap(captures_[slot], capture);
    std::swap(serviceThreads_[slot], serviceThread);
    signalAll();
  }
  return capture->finish();
}

void Hub::drainAll() {
  const std::scoped_lock drainLock(drainMutex_);
  for (const auto& capture : running()) {
    if (!capture) continue;
    try {
      capture->drain();
    } catch (const std::exception& error) {
      capture->fail(error.what());
    }
    if (!capture->hasFailed()) continue;
    const std::scoped_lock lock(mutex_);
    signalAll();
  }
}

void Hub::signalAll() {
  for (Signal* signal : signals_) signal->fetch_or(kCapturesChanged);
}

}  // namespace framescope::capture
