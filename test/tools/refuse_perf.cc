// Runs a program with perf_event_open refused.
//   refuse-perf ERRNO PROGRAM ARGS...
#include "refuse_perf.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  if (refusePerfEventOpen(static_cast<unsigned>(std::strtoul(argv[1], nullptr, 10)))) execvp(argv[2], argv + 2);
  std::perror("refuse-perf");
  return 1;
}
