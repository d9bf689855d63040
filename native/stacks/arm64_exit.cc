#include "stacks/arm64_exit.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>
#include <utility>
#include <vector>

namespace framescope::stacks {

namespace {

constexpr size_t kMostInstructions = 4096;
constexpr size_t kMostForks = 64;

// The encodings are those of chapter C4 in Arm's Architecture Reference Manual.
struct Instruction {
  uint32_t word;

  [[nodiscard]] bool is(uint32_t mask, uint32_t pattern) const { return (word & mask) == pattern; }
  [[nodiscard]] uint32_t bits(unsigned lowest, unsigned count) const { return (word >> lowest) & ((1U << count) - 1); }
  [[nodiscard]] bool bit(unsigned at) const { return bits(at, 1) != 0; }
  [[nodiscard]] int64_t signedBits(unsigned lowest, unsigned count) const {
    return int64_t{bits(lowest, count)} - (bit(lowest + count - 1) ? int64_t{1} << count : 0);
  }
  [[nodiscard]] uint32_t target() const { return bits(0, 5); }
  [[nodiscard]] uint32_t source() const { return bits(5, 5); }
  [[nodiscard]] uint64_t distance(unsigned lowest, unsigned count) const {
    return static_cast<uint64_t>(4 * signedBits(lowest, count));
  }
};

Origin plus(Origin origin, int64_t amount) {
  return origin.isKnown() && !origin.isLoaded ? Origin{.base = origin.base, .offset = origin.offset + amount}
                                              : Origin{};
}

// The general registers and the stack, along one path.
class PathState {
 public:
  PathState() {
    for (uint8_t number = 0; Origin& origin : registers_) origin.base = number++;
  }

  [[nodiscard]] Exit exitBy(uint32_t number) const {
    return {.pc = registers_.at(number), .sp = registers_[Origin::kSp], .fp = registers_[Origin::kFp]};
  }

  void run(Instruction next) {
    if (next.is(0xFC000000, 0x94000000) || next.is(0xFEFFF000, 0xD63F0000))  // BL, BLR
      set(Origin::kLink, {});
    else if (next.is(0x3A000000, 0x28000000))
      movePair(next);
    else if (next.is(0x3A000000, 0x38000000))
      moveOne(next);
    else if (next.is(0xBE800000, 0x0C800000))
      passVectors(next);
    else if (next.is(0x1C000000, 0x10000000) || next.is(0x0E000000, 0x0A000000))
      compute(next);
  }

 private:
  // In most places, 31 is the zero register.
  [[nodiscard]] Origin get(uint32_t number) const { return number == Origin::kSp ? Origin{} : registers_.at(number); }
  void set(uint32_t number, Origin origin) {
    if (number != Origin::kSp) registers_.at(number) = origin;
  }

  void compute(Instruction next) {
    if (next.is(0x1FE00000, 0x1A400000)) return;  // CCMP, which has no target
    if (next.is(0xBF800000, 0x91000000)) {        // ADD and SUB of a constant, which is also MOV to and from sp
      const int64_t amount = int64_t{next.bits(10, 12)} << (next.bit(22) ? 12U : 0U);
      registers_.at(next.target()) = plus(registers_.at(next.source()), next.bit(30) ? -amount : amount);
    } else if (next.is(0xFFE0FFE0, 0xAA0003E0)) {  // MOV
      set(next.target(), get(next.bits(16, 5)));
    } else if (next.is(0xBFE00000, 0x8B200000) || next.is(0xFF800000, 0x92000000)) {  // ADD, SUB and AND may set sp
      registers_.at(next.target()) = {};
    } else {
      set(next.target(), {});
    }
  }

  void transfer(uint32_t number, Origin address, bool isLoad) {
    if (!isLoad) {
      if (address.base == Origin::kSp) stored_.emplace_back(address, get(number));
      return;
    }
    const auto latestFirst = std::views::reverse(stored_);
    const auto found = std::ranges::find(latestFirst, address, &std::pair<Origin, Origin>::first);
    address.isLoaded = true;
    set(number, found != latestFirst.end() ? found->second : address);
  }

  // Returns the address. `indexing` is 1 to move the base afterwards, and 3 to move it first.
  Origin address(Instruction next, int64_t offset, uint32_t indexing) {
    Origin& base = registers_.at(next.source());
    const Origin result = plus(base, indexing == 1 ? 0 : offset);
    if (indexing % 2 == 1) base = plus(base, offset);
    return result;
  }

  // LDP and STP
  void movePair(Instruction next) {
    const bool isVector = next.bit(26);
    const int64_t bytes = int64_t{4} << (isVector ? next.bits(30, 2) : next.bits(31, 1));
    const Origin first = address(next, bytes * next.signedBits(15, 7), next.bits(23, 2));
    if (isVector) return;
    transfer(next.target(), bytes == 8 ? first : Origin{}, next.bit(22));
    transfer(next.bits(10, 5), bytes == 8 ? plus(first, 8) : Origin{}, next.bit(22));
  }

  // LDR and STR
  void moveOne(Instruction next) {
    Origin at;
    if (next.bit(24))
      at = address(next, 8 * int64_t{next.bits(10, 12)}, 0);
    else if (!next.bit(21))
      at = address(next, next.signedBits(12, 9), next.bits(10, 2));
    const bool isWord = next.bits(30, 2) == 3;
    const bool isPrefetch = isWord && next.bit(23);
    if (!next.bit(26) && !isPrefetch) transfer(next.target(), isWord ? at : Origin{}, next.bits(22, 2) != 0);
  }

  // LD1, ST1 and their kin, which move their base afterwards.
  void passVectors(Instruction next) {
    constexpr std::array<int64_t, 16> kVectorsByOpcode{4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    const bool isWholeVectors = !next.bit(24) && next.bits(16, 5) == 31;
    Origin& base = registers_.at(next.source());
    base = isWholeVectors ? plus(base, kVectorsByOpcode.at(next.bits(12, 4)) * (next.bit(30) ? 16 : 8)) : Origin{};
  }

  std::array<Origin, 32> registers_;
  std::vector<std::pair<Origin, Origin>> stored_;  // by address
};

std::optional<uint64_t> conditionalDistance(Instruction next) {
  if (next.is(0xFF000000, 0x54000000) || next.is(0x7E000000, 0x34000000)) return next.distance(5, 19);  // B.cond, CBZ
  return next.is(0x7E000000, 0x36000000) ? std::optional(next.distance(5, 14)) : std::nullopt;          // TBZ
}

using Forks = std::vector<std::pair<uint64_t, PathState>>;

// Follows one path to its return, and adds the branches that it does not take to `forks`.
std::optional<Exit> followPath(Readable& memory, uint64_t at, PathState state, Forks& forks,
                               std::unordered_set<uint64_t>& seen) {
  while (seen.size() < kMostInstructions && seen.insert(at).second) {
    const Instruction next{memory.get<uint32_t>(at).value_or(0)};
    if (next.is(0x1E000000, 0) || next.is(0xFFE0001F, 0xD4200000)) break;  // no instruction, or BRK
    if (next.is(0xFFFFF000, 0xD65F0000)) return state.exitBy(next.bit(11) ? Origin::kLink : next.source());  // RET
    if (const auto distance = conditionalDistance(next); distance && forks.size() < kMostForks)
      forks.emplace_back(at + *distance, state);
    state.run(next);
    // BR is skipped. What follows it is one of its jump table's cases, or a function that returns as its target would.
    at += next.is(0xFC000000, 0x14000000) ? next.distance(0, 26) : 4;  // B
  }
  return std::nullopt;
}

}  // namespace

std::optional<Exit> findArm64Exit(Readable& memory, uint64_t pc) {
  Forks forks{{pc, {}}};
  std::unordered_set<uint64_t> seen;
  std::optional<Exit> vague;
  while (!forks.empty()) {
    auto [at, state] = std::move(forks.back());
    forks.pop_back();
    const auto exit = followPath(memory, at, std::move(state), forks, seen);
    if (exit && exit->pc.isKnown() && exit->sp.isKnown()) return exit;
    if (!vague) vague = exit;
  }
  return vague;
}

}  // namespace framescope::stacks
