// Runs a program under a seccomp filter that kills it at these system calls, as systemd's does.
//   kill-at CALL,CALL PROGRAM ARGS...
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

constexpr auto kCalls = std::to_array<std::pair<const char*, unsigned>>({
    {"perf_event_open", SYS_perf_event_open},
    {"sched_setscheduler", SYS_sched_setscheduler},
    {"sched_setaffinity", SYS_sched_setaffinity},
    {"setpriority", SYS_setpriority},
    {"memfd_create", SYS_memfd_create},
    {"timer_create", SYS_timer_create},
    {"timerfd_create", SYS_timerfd_create},
    {"timerfd_settime", SYS_timerfd_settime},
    {"flock", SYS_flock},
    {"fallocate", SYS_fallocate},
    {"fstatfs", SYS_fstatfs},
});

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string chosen = std::string(",") + argv[1] + ",";
  std::vector<sock_filter> rules{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const auto& [name, number] : kCalls) {
    if (chosen.find(std::string(",") + name + ",") == std::string::npos) continue;
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter{.len = static_cast<unsigned short>(rules.size()), .filter = rules.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
    execvp(argv[2], argv + 2);
  std::perror("kill-at");
  return 1;
}
