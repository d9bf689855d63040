#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>

#include "os/threads.h"
#include "sinks/keep_rule.h"
#include "stacks/perf_probe.h"
#include "stacks/stack_excerpt.h"

namespace {

namespace stacks = framescope::stacks;

uint64_t fuzzSetting(const char* name, uint64_t usual) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no other thread runs
  return text != nullptr ? std::strtoull(text, nullptr, 10) : usual;
}

// The real memory of this program, with some bytes changed. It notes what was read, so that damage can be aimed there.
class DamagedMemory : public stacks::Readable {
 public:
  bool read(uint64_t address, void* into, size_t size) override {
    if (!real_.read(address, into, size)) return false;
    for (size_t at = 0; at < size; ++at) {
      seen.push_back(address + at);
      if (damage.contains(address + at)) static_cast<uint8_t*>(into)[at] = damage[address + at];
    }
    return true;
  }

  std::map<uint64_t, uint8_t> damage;
  std::vector<uint64_t> seen;

 private:
  stacks::LibraryMemory real_;
};

stacks::Module ownModule() {
  stacks::OwnAddressSpace modules;
  modules.refresh();
  return *modules.holding(reinterpret_cast<uintptr_t>(&fuzzSetting));
}

stacks::CodeEvent newCode(uint64_t timeNs, uint64_t start, const char* name) {
  return {.timeNs = timeNs, .start = start, .code = {.size = 64, .name = name}};
}

}  // namespace

TEST_CASE("a copy stops where memory ends") {
  const auto page = static_cast<size_t>(getpagesize());
  auto* memory = static_cast<uint8_t*>(mmap(nullptr, 2 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::fill_n(memory, page, 7);
  mprotect(memory + page, page, PROT_NONE);
  const stacks::Copier copier(1);
  const auto copy = copier.copy(reinterpret_cast<uintptr_t>(memory + page - 104), 2 * page, 0);
  CHECK(std::ranges::count(copy, 7) == 104);
  CHECK(copy.size() == 104);
  CHECK(copier.copy(8, 100, 0).empty());
  munmap(memory, 2 * page);
}

TEST_CASE("samples that find no room in the ring are counted") {
  const pid_t tid = framescope::os::currentTid();
  const auto probe = stacks::PerfProbe::open(tid, 1'000'000, stacks::PerfProbe::Room::kSmall);
  REQUIRE(probe != nullptr);
  std::vector<stacks::Snapshot> snapshots;
  const auto lostAfterSpinning = [&] {
    const uint64_t endNs = framescope::os::threadCpuNs(tid).value_or(0) + 100'000'000;
    while (framescope::os::threadCpuNs(tid) < endNs) {
      for (volatile int turn = 0; turn < 10'000;) turn = turn + 1;
    }
    const uint64_t lost = probe->take(snapshots);
    probe->release();
    return lost;
  };
  // The kernel tells of them once there is room again.
  CHECK(lostAfterSpinning() == 0);
  CHECK(snapshots.size() >= 8);
  CHECK(lostAfterSpinning() > 20);
}

TEST_CASE("damaged unwind tables and notes cost a rule or an id, and never crash or hang") {
  const stacks::Module module = ownModule();
  DamagedMemory memory;
  const auto known = reinterpret_cast<uintptr_t>(&fuzzSetting);
  REQUIRE(stacks::findExtent(memory, module.unwindHeader, known + 8).start == known);
  std::mt19937_64 random(fuzzSetting("FRAMESCOPE_SEED", 1));
  size_t spoiled = 0;
  for (uint64_t left = 10 * fuzzSetting("FRAMESCOPE_CASES", 200); left > 0; --left) {
    const uint64_t address = module.codeStart + (random() % (module.codeEnd - module.codeStart));
    memory.damage.clear();
    memory.seen.clear();
    const bool hadRule = stacks::findExtent(memory, module.unwindHeader, address).rule.has_value();
    for (uint64_t count = 1 + (random() % 4); count > 0; --count)
      memory.damage[memory.seen[random() % memory.seen.size()]] = static_cast<uint8_t>(random());
    const stacks::Extent extent = stacks::findExtent(memory, module.unwindHeader, address);
    CHECK((extent.start <= address && address < extent.end));
    spoiled += hadRule && !extent.rule ? 1 : 0;
    CHECK(stacks::readBuildId(memory, module.bias + (4 * (random() % 512)), random()).size() <= 128);
  }
  CHECK(spoiled > 0);
}

TEST_CASE("whatever is on a stack, its walk ends") {
  const stacks::Module module = ownModule();
  stacks::Unwinder unwinder;
  unwinder.refresh();
  constexpr uint64_t kBase = 0x7000'0000;
  constexpr uint64_t kScript = 0x5000'0000;
  unwinder.code().expect({newCode(0, kScript, "JS:script")});
  unwinder.code().advanceTo(0);
  std::mt19937_64 random(fuzzSetting("FRAMESCOPE_SEED", 1));
  std::vector<uint64_t> words(512);
  const auto anyWord = [&] {
    const std::array choices{module.codeStart + (random() % (module.codeEnd - module.codeStart)), kScript + 8,
                             kBase + (8 * (random() % words.size())), random(), UINT64_MAX - (random() % 64)};
    return choices.at(random() % choices.size());
  };
  size_t deepest = 0;
  for (uint64_t left = fuzzSetting("FRAMESCOPE_CASES", 200); left > 0; --left) {
    std::ranges::generate(words, anyWord);
    const std::span bytes(reinterpret_cast<const uint8_t*>(words.data()), 8 * words.size());
    const auto& walk = unwinder.walk({.pc = anyWord(), .sp = kBase, .fp = anyWord(), .link = anyWord()},
                                     {.ring = bytes, .first = 8 * (random() % words.size()), .size = random() % 4096});
    deepest = std::max(deepest, walk.frames.size());
  }
  CHECK((deepest > 1 && deepest <= stacks::Unwinder::kMostFrames));
}

TEST_CASE("code has the name that it had at a sample's time") {
  stacks::CodeMap map;
  const auto nameAt = [&](uint64_t timeNs, uint64_t address) {
    map.advanceTo(timeNs);
    const stacks::Code* code = map.holding(address);
    return code != nullptr ? code->name : "none";
  };
  map.expect({newCode(1, 1000, "first"),
              {.timeNs = 3, .start = 1000, .movedTo = 5000, .code = {}},
              newCode(5, 5032, "second")});
  const std::vector names{nameAt(2, 1010), nameAt(4, 1010), nameAt(4, 5040), nameAt(6, 5040), nameAt(6, 5010)};
  CHECK(names == std::vector<std::string>{"first", "none", "first", "second", "none"});
}

TEST_CASE("bytecode has its own name or none, whether V8 compresses its pointers or not") {
  // The bytes of a header, and what objects are aligned to.
  for (const auto& [header, alignment] : std::map<uint64_t, uint64_t>{{34, 4}, {36, 4}, {40, 4}, {54, 8}, {64, 8}}) {
    stacks::CodeMap map;
    std::map<uint64_t, std::string> names;  // by tagged pointer
    for (uint64_t index = 0, object = 4096; index < 120; ++index) {
      const uint64_t size = 2 + (index % 11);
      const std::string name = index % 3 == 0 ? "" : "JS:f" + std::to_string(index);
      if (!name.empty())
        map.expect({{.start = object + header, .code = {.size = size, .isBytecode = true, .name = name}}});
      names[object + 1] = name;
      object += (header + size + alignment - 1) / alignment * alignment;
    }
    map.advanceTo(0);
    for (const auto& [pointer, name] : names) {
      const stacks::Code* code = map.bytecodeOf(pointer);
      CHECK((code != nullptr ? code->name : "") == name);
    }
  }
}

TEST_CASE("the map of code is bounded, and keeps what is being sampled") {
  stacks::CodeMap map;
  for (uint64_t index = 0; index <= stacks::CodeMap::kMostEntries; ++index) {
    map.expect({newCode(0, 64 * index, "JS:f")});
    map.advanceTo(0);
    map.holding(0);
  }
  CHECK(map.size() < stacks::CodeMap::kMostEntries);
  CHECK((map.holding(0) != nullptr && map.holding(64) == nullptr));
}

TEST_CASE("a full table of stacks refuses new ones, and still knows the old") {
  stacks::StackTable table;
  const stacks::Module module;
  const auto numberOf = [&](uint64_t offset) {
    return table.numberOf({.frames = {{.module = &module, .offset = offset}}});
  };
  for (uint64_t offset = 0; offset < stacks::StackTable::kMostFunctions; ++offset) numberOf(offset);
  CHECK(numberOf(stacks::StackTable::kMostFunctions) == 0);
  CHECK(numberOf(4) == 5);
}

TEST_CASE("a table that is made from an excerpt has just those stacks, and knows them when they come again") {
  stacks::StackTable table;
  const stacks::Module module;
  const auto walkOf = [&](uint64_t inner, uint64_t outer) {
    return stacks::Walk{.frames = {{.module = &module, .offset = inner}, {.module = &module, .offset = outer}}};
  };
  for (uint64_t offset = 0; !table.isHalfFull(); ++offset) table.numberOf(walkOf(offset, offset % 3));
  stacks::StackExcerpt excerpt;
  const uint32_t first = excerpt.numberOf(table.contents(), table.numberOf(walkOf(700, 1)));
  const uint32_t second = excerpt.numberOf(table.contents(), table.numberOf(walkOf(703, 1)));
  stacks::StackTable small(excerpt.takeAdditions());
  CHECK(small.numberOf(walkOf(700, 1)) == first);
  CHECK(small.numberOf(walkOf(703, 1)) == second);
  CHECK(small.contents().nodes.size() == 3);
  CHECK(small.contents().modules.size() == 1);
}

TEST_CASE("the ten longest calls are kept, and so is every call that a report would call slow") {
  std::mt19937_64 random(fuzzSetting("FRAMESCOPE_SEED", 1));
  for (uint64_t scaleNs = 1000; scaleNs < 10'000'000'000; scaleNs *= 7) {
    framescope::sinks::KeepRule rule(std::nullopt);
    std::vector<std::pair<uint64_t, bool>> calls(501);
    for (auto& [elapsedNs, isKept] : calls) {
      elapsedNs = scaleNs + (random() % (scaleNs * 1000) / 1000);
      rule.add(elapsedNs);
      isKept = rule.joinsLongest(elapsedNs);
    }
    rule.refresh();
    std::ranges::sort(calls, std::greater());
    const uint64_t medianNs = calls[250].first;
    CHECK(std::ranges::all_of(calls, [&](const auto& call) { return call.second || call.first <= calls[9].first; }));
    CHECK((rule.isUnusual(std::max(2 * medianNs, medianNs + 2'000'000)) && !rule.isUnusual(medianNs)));
  }
}
