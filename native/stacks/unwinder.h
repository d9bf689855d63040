#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "stacks/arm64_exit.h"
#include "stacks/code_map.h"
#include "stacks/eh_frame.h"
#include "stacks/modules.h"
#include "stacks/snapshot.h"

// Walks a copy of a stack from the inside out. There are four ways to take a step:
//
//   compiled code      by its library's unwind tables, since it may have no frame pointer
//   V8's code          by the frame pointer, which V8 always keeps
//   arm64 assembly     by reading on to its `ret`, which counts as a guess too
//   anything else      by a guess: the nearest word on the stack that is a believable return address
//
// A guess is needed for x64 assembly, which has no tables, and for a sleeping thread, of which the kernel tells
// no frame pointer. A stack also holds the return addresses of calls that are over. So a word is believed only if it
// follows a call that could have led here, and the tables carry on from it through several more.
namespace framescope::stacks {

struct Frame {
  const Module* module = nullptr;  // of native code
  const Code* code = nullptr;      // of V8's. With neither, nothing is known of it.
  uint64_t offset = 0;             // of its function in the module. In code without tables, near the instruction.
  uint64_t gapOffset = 0;          // where the code without tables begins, or 0
  bool isGuess = false;            // it is only a guess that this called the frame before
};

struct Walk {
  std::vector<Frame> frames;
  bool isCut = false;  // the outer callers lie beyond the copy, are too many, or cannot be found
};

class Unwinder {
 public:
  static constexpr size_t kMostFrames = 256;

  explicit Unwinder(std::unique_ptr<AddressSpace> space = std::make_unique<OwnAddressSpace>())
      : space_(std::move(space)) {}

  // Catches up with libraries that have come or gone.
  void refresh();
  CodeMap& code() { return code_; }
  AddressSpace& memory() { return *space_; }

  // The result is valid until the next call of any method.
  const Walk& walk(const Registers& registers, const StackCopy& stack);

 private:
  // What the tables say of one address.
  struct Site {
    const Module* module = nullptr;
    Extent extent;
    std::optional<CallInstruction> call;  // the one that ends with this byte
  };
  struct Position {
    Registers registers;
    bool isInnermost = false;
    bool isSpExact = true;  // if false, the true stack pointer is this or higher
    bool isFpOwn = false;   // if false, the frame pointer may be that of an outer caller

    // A return address may already belong to the next function.
    [[nodiscard]] uint64_t address() const { return isInnermost ? registers.pc : registers.pc - 1; }
  };

  void forgetSites();
  const Site& siteAt(uint64_t address);
  const std::optional<Exit>& exitFrom(uint64_t pc);
  [[nodiscard]] std::optional<uint64_t> wordAt(uint64_t address) const { return stack_.wordAt(address - stackStart_); }
  [[nodiscard]] static bool isV8s(const Site& site);
  bool isReturnAddress(uint64_t address);
  bool isBelievable(const Registers& caller);
  bool mayCall(uint64_t returnAddress, const Site& callee);

  void addFrames(const Position& at, const Site& site, bool isGuess);
  std::optional<Position> step(const Position& from, const Site& site);
  [[nodiscard]] std::optional<Position> stepByFramePointer(const Position& from) const;
  [[nodiscard]] std::optional<Position> stepFromCfa(const Position& from, const Rule& rule, uint64_t cfa) const;
  [[nodiscard]] uint64_t valueOf(const Position& at, const Origin& origin) const;
  std::optional<Position> stepByExit(const Position& from, const Exit& exit);
  std::optional<Position> searchStack(const Position& from, const Site& site);
  uint64_t framePointerAt(uint64_t slot, uint64_t returnAddress, const Registers& callee);
  [[nodiscard]] bool reachesPastCopy(const Position& at, const Site& site) const;
  bool hasFrameNear(const Position& at, const Site& site);
  std::optional<Position> guess(const Position& from, const Site& site);
  bool carriesOn(Position from);
  bool carriesOnToTheEnd(Position from);

  std::unique_ptr<AddressSpace> space_;
  CodeMap code_;
  std::unordered_map<uint64_t, Site> sites_;
  std::unordered_map<uint64_t, std::optional<Exit>> exits_;
  StackCopy stack_;
  uint64_t stackStart_ = 0;
  bool hasAllRegisters_ = false;
  Walk walk_;
};

}  // namespace framescope::stacks
