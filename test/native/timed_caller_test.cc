#include "os/timed_caller.h"

#include <doctest/doctest.h>

#include <csignal>
#include <future>

TEST_CASE("a call that never returns is given up, and one that does is waited for") {
  framescope::os::TimedCaller caller;
  int calls = 0;
  for (int expected = 1; expected <= 3; ++expected) {
    CHECK(caller.call([&] { ++calls; }, std::chrono::seconds(60)));
    CHECK(calls == expected);
  }
  std::promise<void> release;
  CHECK_FALSE(
      caller.call([released = release.get_future().share()] { released.wait(); }, std::chrono::milliseconds(20)));
  release.set_value();
}

TEST_CASE("its thread takes none of the program's signals, and the thread that made it still does") {
  const auto blocksTermination = [] {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return sigismember(&blocked, SIGTERM) == 1;
  };
  framescope::os::TimedCaller caller;
  bool isBlockedThere = false;
  CHECK(caller.call([&] { isBlockedThere = blocksTermination(); }, std::chrono::seconds(60)));
  CHECK(isBlockedThere);
  CHECK_FALSE(blocksTermination());
}
