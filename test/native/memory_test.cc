// The parts of memory on figures that the tests give, and limits in a staged tree of cgroups.
#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "memory/parts.h"
#include "os/cgroup.h"

namespace {

std::optional<framescope::os::MemoryLimit> limitAmong(const std::map<std::string, std::string>& files) {
  const auto root = std::filesystem::temp_directory_path() / ("framescope-cgroups-" + std::to_string(getpid()));
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  const auto limit = framescope::os::readMemoryLimit(root);
  std::filesystem::remove_all(root);
  return limit;
}

framescope::os::Footprint footprintOf(uint64_t anonymous, uint64_t files) {
  framescope::os::Footprint footprint{};
  footprint.anonymous = anonymous;
  footprint.resident = anonymous + files;
  return footprint;
}

}  // namespace

TEST_CASE("the parts add up and none exceeds its claim, whatever V8 and malloc claim") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every run has the same cases
  const auto bytes = [&random] { return random() % (uint64_t{1} << (random() % 36)); };
  for (int round = 0; round < 20'000; ++round) {
    const auto footprint = footprintOf(bytes(), bytes());
    const framescope::memory::ScriptClaims script{.heap = bytes(), .buffers = bytes(), .foreignBuffers = bytes()};
    const framescope::memory::MallocBytes malloced{.inUse = bytes(), .kept = bytes()};
    const bool isGlibc = round % 4 != 0;
    const auto parts = splitIntoParts(footprint, script, isGlibc ? std::optional(malloced) : std::nullopt);
    const uint64_t told = parts.heap + parts.buffers + parts.native.value_or(0) + parts.allocator.value_or(0);
    REQUIRE((told <= footprint.anonymous && told + parts.other == footprint.resident));
    REQUIRE((parts.heap <= script.heap && parts.buffers <= script.buffers));
    REQUIRE((parts.native.value_or(0) <= malloced.inUse && parts.native.has_value() == isGlibc));
  }
}

TEST_CASE("Buffers from malloc are not native too, and a WebAssembly memory takes nothing from native") {
  const framescope::memory::MallocBytes malloced{.inUse = 400, .kept = 30};
  const auto ofMalloc =
      splitIntoParts(footprintOf(450, 50), {.heap = 20, .buffers = 300, .foreignBuffers = 0}, malloced);
  CHECK(std::tuple(ofMalloc.buffers, ofMalloc.native, ofMalloc.other) == std::tuple(300, 100, 50));
  const auto mapped =
      splitIntoParts(footprintOf(750, 50), {.heap = 20, .buffers = 300, .foreignBuffers = 300}, malloced);
  CHECK(std::tuple(mapped.buffers, mapped.native, mapped.other) == std::tuple(300, 400, 50));
}

TEST_CASE("the tightest memory limit counts, with what its group cannot give back") {
  const auto limit = limitAmong({{"proc/self/cgroup", "0::/pod/app\n"},
                                 {"sys/fs/cgroup/pod/app/cgroup.procs", ""},
                                 {"sys/fs/cgroup/pod/app/memory.max", "max\n"},
                                 {"sys/fs/cgroup/pod/memory.max", "5000\n"},
                                 {"sys/fs/cgroup/pod/memory.stat", "anon 700\nfile 900\nshmem 40\n"}})
                         .value_or(framescope::os::MemoryLimit{});
  CHECK(std::pair(limit.bytes, limit.usedBytes) == std::pair<uint64_t, uint64_t>(5000, 740));
  CHECK(!limitAmong(
      {{"proc/self/cgroup", "4:memory:/\n"}, {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"}}));
}
