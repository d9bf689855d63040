#include "producer/switchboard.h"

#include <utility>

#include "os/immortal.h"
#include "os/threads.h"

namespace framescope::producer {

Switchboard& Switchboard::instance() { return os::immortal<Switchboard>(); }

void Switchboard::join(Signal& signal) {
  const std::scoped_lock lock(mutex_);
  signals_[&signal] = os::currentTid();
  signal = kCapturesChanged;
}

void Switchboard::leave(Signal& signal) {
  const std::scoped_lock lock(mutex_);
  signals_.erase(&signal);
}

std::vector<pid_t> Switchboard::threads() {
  const std::scoped_lock lock(mutex_);
  std::vector<pid_t> tids;
  tids.reserve(signals_.size());
  for (const auto& [signal, tid] : signals_) tids.push_back(tid);
  return tids;
}

void Switchboard::connect(Slot slot, std::shared_ptr<Intake> intake) {
  const std::scoped_lock lock(mutex_);
  // Swapped, so that the earlier intake closes its counters after the lock is released.
  std::swap(intakes_[slot], intake);
  signalAll();
}

Intakes Switchboard::connected() {
  const std::scoped_lock lock(mutex_);
  return intakes_;
}

Intakes Switchboard::acknowledge(Signal& signal, bool toolAttached) {
  const std::scoped_lock lock(mutex_);
  signal = toolAttached || staysActive_ || intakes_ != Intakes() ? kActive : 0;
  return intakes_;
}

void Switchboard::stayActive() {
  const std::scoped_lock lock(mutex_);
  staysActive_ = true;
  signalAll();
}

void Switchboard::signalAll() {
  for (const auto& [signal, tid] : signals_) signal->fetch_or(kCapturesChanged);
}

}  // namespace framescope::producer
