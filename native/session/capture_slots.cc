#include "session/capture_slots.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <utility>

#include "os/fatal_signals.h"
#include "os/immortal.h"
#include "os/threads.h"

namespace framescope::session {

namespace {

using producer::kSlots;
using producer::Slot;
using producer::Switchboard;

// This period keeps a file less than 250 ms behind.
constexpr uint64_t kDrainPeriodNs = 100'000'000;

// A slow disk is waited for. One that lets the thread get nowhere for three seconds is frozen, or its server is gone.
// The looks are counted, not timed, because the whole process may be stopped for a while.
bool waitWhileWorking(const std::future<CaptureResult>& result, pid_t tid) {
  constexpr std::chrono::milliseconds kLook(100);
  constexpr int kMostIdleLooks = 30;
  std::optional<uint64_t> cpuNs;
  for (int idleLooks = 0; idleLooks < kMostIdleLooks;) {
    if (result.wait_for(kLook) == std::future_status::ready) return true;
    const auto beforeNs = std::exchange(cpuNs, os::threadCpuNs(tid));
    idleLooks = cpuNs == beforeNs ? idleLooks + 1 : 0;
  }
  return false;
}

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

  const std::scoped_lock lock(mutex_);
  std::swap(serviceThreads_[slot], serviceThread);
  std::swap(captures_[slot], capture);
  ++starts_[slot];
  Switchboard::instance().connect(slot, captures_[slot]->intake());
  if (options.stacks) os::ServiceThread::wake();
  return true;
}

std::optional<CaptureResult> CaptureSlots::stop(Slot slot) {
  // Releasing these may join the service thread, so they are declared before the locks.
  std::shared_ptr<os::ServiceThread> serviceThread;
  std::shared_ptr<Capture> capture;
  std::future<CaptureResult> result;
  const std::scoped_lock stopLock(stopMutex_);
  {
    const std::scoped_lock lock(mutex_);
    if (!captures_[slot]) return std::nullopt;
    std::swap(captures_[slot], capture);
    std::swap(serviceThreads_[slot], serviceThread);
    Switchboard::instance().connect(slot, nullptr);
    result = finishing_.emplace_back([own = capture]() mutable { return std::exchange(own, nullptr)->finish(); })
                 .get_future();
  }
  os::ServiceThread::wake();
  if (waitWhileWorking(result, serviceThread->tid())) return result.get();

  capture->noteExit();
  // The thread cannot be joined while it is stuck. If the disk comes back in time, it still finishes the capture.
  os::immortal<std::shared_ptr<os::ServiceThread>>() = serviceThread;
  return CaptureResult{.paths = {}, .dropped = 0, .wantsCsv = false, .failure = "its disk does not answer"};
}

std::vector<CaptureSlots::Finishing> CaptureSlots::takeFinishing() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(finishing_, {});
}

uint64_t CaptureSlots::serve(bool isWoken) {
  const std::scoped_lock drainLock(drainMutex_);
  for (Finishing& finish : takeFinishing()) finish();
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
