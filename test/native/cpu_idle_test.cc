#include "os/cpu_idle.h"

#include <doctest/doctest.h>

using framescope::os::CpuTimes;
using framescope::os::sumCpuRows;

namespace {

constexpr std::string_view kStat =
    "cpu  9 9 9 9 9 9 9 9 9 9\n"
    "cpu0 1 2 3 100 10 4 5 6 70 80\n"
    "cpu1 9 9 9 9 9 9 9 9 9 9\n"
    "cpu12 1 0 0 200 20 0 0 0 0 0\n"
    "intr 5 0 0\n";

}  // namespace

TEST_CASE("only the allowed CPUs' rows count, and a guest's time is not counted twice") {
  const CpuTimes times = sumCpuRows(kStat, {0, 12}).value_or(CpuTimes());
  CHECK(times.idleTicks == 330);
  CHECK(times.allTicks == 352);
  CHECK(times.machineCpus == 3);
}

TEST_CASE("a row that is missing or cut off gives no figure") {
  CHECK(!sumCpuRows(kStat, {0, 2}));
  CHECK(!sumCpuRows(kStat, {}));
  const size_t lastColumn = kStat.find(" 6 70");
  for (size_t size = 0; size <= lastColumn; ++size) CHECK(!sumCpuRows(kStat.substr(0, size), {0}));
}
