#include "stacks/timer_probe.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <mutex>

#include "os/clock.h"
#include "os/immortal.h"
#include "os/seccomp.h"
#include "os/threads.h"

namespace framescope::stacks {

namespace {

struct SparePools {
  std::mutex mutex;
  std::vector<SignalPool*> pools;
};

// The kernel's struct sigevent. The C libraries disagree on the name of the thread's field.
struct ThreadSignal {
  void* value;
  int signal;
  int how;
  pid_t tid;
  std::array<int, 11> padding;
};
static_assert(sizeof(ThreadSignal) == sizeof(sigevent));

void onTimer(int /*signal*/, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER) return;
  const int programsError = errno;
  static_cast<SignalPool*>(info->si_value.sival_ptr)->put(*static_cast<const ucontext_t*>(context));
  errno = programsError;
}

// 0 if every real-time signal is taken. Programs count theirs from either end, so we start in the middle.
int claimSignal() {
  for (int number = (SIGRTMIN + SIGRTMAX) / 2; number < SIGRTMAX; ++number) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = onTimer;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    if (sigaction(number, &action, nullptr) == 0) return number;
  }
  return 0;
}

}  // namespace

std::shared_ptr<SignalPool> SignalPool::borrow() {
  auto& spare = os::immortal<SparePools>();
  const std::scoped_lock lock(spare.mutex);
  if (spare.pools.empty()) spare.pools.push_back(new SignalPool());
  SignalPool* pool = spare.pools.back();
  spare.pools.pop_back();
  std::vector<Snapshot> stale;
  pool->take(stale);
  pool->release();
  return {pool, [&spare](SignalPool* returned) {
            const std::scoped_lock returnLock(spare.mutex);
            spare.pools.push_back(returned);
          }};
}

void SignalPool::put(const ucontext_t& context) {
  for (size_t slot = 0; slot < kSlots; ++slot) {
    State expected = kFree;
    if (!states_[slot].compare_exchange_strong(expected, kFilling, std::memory_order_acquire)) continue;
    const Registers registers = fromSignal(context);
    snapshots_[slot] = {.tid = os::currentTid(),
                        .timeNs = os::monotonicNs(),
                        .cpuNs = os::readClock(CLOCK_THREAD_CPUTIME_ID).value_or(0),
                        .isFromTimer = true,
                        .registers = registers,
                        .stack = StackCopy::of(copier_.copy(registers.sp, kMostStackBytes, slot))};
    states_[slot].store(kFull, std::memory_order_release);
    return;
  }
  ++lost_;
}

uint64_t SignalPool::take(std::vector<Snapshot>& snapshots) {
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (states_[slot].load(std::memory_order_acquire) != kFull) continue;
    states_[slot].store(kTaken, std::memory_order_relaxed);
    snapshots.push_back(snapshots_[slot]);
  }
  return lost_.exchange(0);
}

void SignalPool::release() {
  for (auto& state : states_) {
    if (state.load(std::memory_order_relaxed) == kTaken) state.store(kFree, std::memory_order_release);
  }
}

std::unique_ptr<TimerProbe> TimerProbe::open(pid_t tid, SignalPool& pool) {
  if (!os::seccomp::survives({SYS_timer_create, SYS_timer_settime, SYS_timer_delete})) return nullptr;
  static const int signal = claimSignal();
  constexpr int kToOneThread = 4;
  const ThreadSignal event{.value = &pool, .signal = signal, .how = kToOneThread, .tid = tid, .padding = {}};
  int timer = 0;
  if (signal == 0 || syscall(SYS_timer_create, os::cpuClockOf(tid), &event, &timer) != 0) return nullptr;
  return std::make_unique<TimerProbe>(timer);
}

TimerProbe::~TimerProbe() { syscall(SYS_timer_delete, timer_); }

void TimerProbe::setPeriod(uint64_t periodNs) const {
  const itimerspec times{.it_interval = os::toTimespec(periodNs), .it_value = os::toTimespec(periodNs)};
  syscall(SYS_timer_settime, timer_, 0, &times, nullptr);
}

}  // namespace framescope::stacks
