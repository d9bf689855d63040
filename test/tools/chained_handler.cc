// An addon that handles SIGHUP, and calls the handler that it found, as runtimes such as the JVM do.
#include <node_api.h>

#include <csignal>

namespace {

struct sigaction found{};

void onHangUp(int signal, siginfo_t* info, void* context) {
  if (found.sa_handler != SIG_DFL) found.sa_sigaction(signal, info, context);
}

}  // namespace

NAPI_MODULE_INIT() {
  static_cast<void>(env);
  struct sigaction own{};
  own.sa_sigaction = onHangUp;
  own.sa_flags = SA_SIGINFO;
  sigaction(SIGHUP, &own, &found);
  return exports;
}
