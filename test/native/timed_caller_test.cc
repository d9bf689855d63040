#include "os/timed_caller.h"

#include <doctest/doctest.h>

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
