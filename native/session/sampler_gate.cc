#include "session/sampler_gate.h"

#include <unistd.h>

#include <utility>

#include "os/clock.h"
#include "os/file.h"
#include "producer/switchboard.h"

namespace framescope::session {

void SamplerGate::configure(const std::string& controlPath, const std::string& ackPath) {
  const std::scoped_lock lock(mutex_);
  if (isConfigured_) return;
  isConfigured_ = true;
  drivesPerf_ = !controlPath.empty();
  producer::Switchboard::instance().stayActive();
  if (drivesPerf_) {
    giveUpIf(control_.connect(controlPath, ackPath));
    return;
  }
  // lib/tools/focus/nsys-sampler.ts has the same names.
  range_ = nvtx::registerLabel("framescope", "focus", {});
  clock_ = nvtx::registerLabel("framescope", "monotonic-clock", {});
  giveUpIf(nvtx::isToolAttached() ? "" : "no NVTX tool is attached, and FRAMESCOPE_PERF_CONTROL is not set");
  if (!hasFailed_) nvtxCaller_.emplace();
}

void SamplerGate::enter() {
  const std::scoped_lock lock(mutex_);
  if (open_++ > 0 || hasFailed_) return;
  if (drivesPerf_) {
    giveUpIf(control_.enable());
    return;
  }
  callNvtx([this] {
    rangeId_ = nvtx::start(range_, {});
    // Each nsys report has a clock of its own. This mark ties it to the recording's.
    nvtx::mark(clock_, {.type = nvtx::Payload::Type::kSigned, .bits = os::monotonicNs()});
  });
}

void SamplerGate::leave(size_t frames) {
  const std::scoped_lock lock(mutex_);
  open_ -= frames;
  if (frames == 0 || open_ > 0 || hasFailed_) return;
  if (drivesPerf_) {
    giveUpIf(control_.disable());
  } else {
    callNvtx([this] { nvtx::end(range_, rangeId_); });
  }
}

// nsys holds these calls while it starts or stops, and for ever if it has crashed.
void SamplerGate::callNvtx(std::function<void()> calls) {
  if (nvtxCaller_ && !nvtxCaller_->call(std::move(calls), std::chrono::seconds(30)))
    giveUpIf("nsys did not answer within 30 s");
}

void SamplerGate::giveUpIf(const std::string& failure) {
  if (failure.empty()) return;
  hasFailed_ = true;
  const std::string message = "The sampler is no longer switched: " + failure + ". The program goes on.";
  os::warnOnStderr(message);
  if (const auto intake = producer::Switchboard::instance().connected()[producer::kCommandSlot])
    intake->warn({.code = "sampler-lost", .message = message});
}

}  // namespace framescope::session
