#include "stacks/arm64_exit.h"

#include <doctest/doctest.h>

#include <cstring>
#include <random>
#include <utility>
#include <vector>

namespace {

using framescope::stacks::Exit;
using framescope::stacks::Origin;

// Instructions from address 0 on.
class Assembly : public framescope::stacks::Readable {
 public:
  explicit Assembly(std::vector<uint32_t> words) : words_(std::move(words)) {}

  bool read(uint64_t address, void* into, size_t size) override {
    if (address / 4 >= words_.size()) return false;
    std::memcpy(into, &words_[address / 4], size);
    return true;
  }
  Exit exitFrom(uint64_t index) { return findArm64Exit(*this, 4 * index).value_or(Exit{}); }

 private:
  std::vector<uint32_t> words_;
};

Origin onStack(int64_t offset) { return {.base = Origin::kSp, .isLoaded = true, .offset = offset}; }
Origin aboveSp(int64_t offset) { return {.base = Origin::kSp, .offset = offset}; }

}  // namespace

TEST_CASE("at each instruction of a function that saves x30, its return address and its caller's frame are known") {
  Assembly code({
      0xF81F0FFE,  // str x30, [sp, #-16]!
      0x6DBE27E8,  // stp d8, d9, [sp, #-32]!
      0xD14007FF,  // sub sp, sp, #4096
      0x94000040,  // bl elsewhere
      0xB4000040,  // cbz x0, past the next
      0x17FFFFFE,  // b to the call
      0x914007FF,  // add sp, sp, #4096
      0x0CDF23E8,  // ld1 {v8.8b-v11.8b}, [sp], #32
      0xF84107FE,  // ldr x30, [sp], #16
      0xD65F0BFF,  // retaa
  });
  const std::vector<int64_t> depths{0, 16, 48, 4144, 4144, 4144, 4144, 48, 16, 0};
  for (uint64_t index = 0; const int64_t depth : depths) {
    const Exit exit = code.exitFrom(index++);
    CHECK(exit.sp == aboveSp(depth));
    CHECK(exit.pc == (depth == 0 ? Origin{.base = Origin::kLink} : onStack(depth - 16)));
  }
}

TEST_CASE("a return address is followed into another register, and a frame through the frame pointer") {
  Assembly keeping({0xAA1E03EF, 0xD63F0080, 0xD65F01E0});  // mov x15, x30; blr x4; ret x15
  CHECK(keeping.exitFrom(0).pc == Origin{.base = Origin::kLink});
  CHECK(keeping.exitFrom(2).pc == Origin{.base = 15});
  Assembly framed({0x910003BF, 0xA8C17BFD, 0xD65F03C0});  // mov sp, x29; ldp x29, x30, [sp], #16; ret
  CHECK(framed.exitFrom(0).pc == Origin{.base = Origin::kFp, .isLoaded = true, .offset = 8});
  CHECK(framed.exitFrom(0).sp == Origin{.base = Origin::kFp, .offset = 16});
}

TEST_CASE("a frame whose size is in a register is unknown, but for its return address being on the stack") {
  Assembly sized({0x8B2963FF, 0xF84107FE, 0xD65F03C0});  // add sp, sp, x9; ldr x30, [sp], #16; ret
  CHECK(!sized.exitFrom(0).sp.isKnown());
  CHECK((sized.exitFrom(0).pc.isLoaded && !sized.exitFrom(0).pc.isKnown()));
}

TEST_CASE("whatever the instructions are, the reading ends") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed): the same every time
  std::vector<uint32_t> words(4000);
  for (uint32_t& word : words) word = random() % 50 == 0 ? 0xD65F03C0 : static_cast<uint32_t>(random());
  Assembly noise(words);
  size_t found = 0;
  for (uint64_t index = 0; index < words.size(); ++index) found += noise.exitFrom(index).pc.isKnown() ? 1U : 0U;
  CHECK(found > 0);
  CHECK(!Assembly({0x14000000}).exitFrom(0).pc.isKnown());  // b to itself
}
