#include "stacks/unwinder.h"

#include <algorithm>

namespace framescope::stacks {

namespace {

constexpr size_t kMostSites = 1U << 15U;
constexpr uint64_t kWord = sizeof(uint64_t);
// A frame pointer that is further away than this holds something else.
constexpr uint64_t kMostFrameBytes = 1U << 20U;
// Much of a stack is zeros and small numbers.
constexpr uint64_t kLeastCodeAddress = 4096;
constexpr int kTrialSteps = 5;
// Above its return address, an arm64 function may have saved all the registers that it must keep.
constexpr uint64_t kMostSavedBytes = 160;
// Below the frame pointer, V8's interpreter keeps the context, the function, the number of arguments and the bytecode.
constexpr uint64_t kContextSlot = 1 * kWord;
constexpr uint64_t kBytecodeSlot = 4 * kWord;

uint64_t moved(uint64_t address, int64_t offset) { return address + static_cast<uint64_t>(offset); }

}  // namespace

void Unwinder::refresh() {
  if (space_->refresh()) forgetSites();
}

void Unwinder::forgetSites() {
  sites_.clear();
  exits_.clear();
}

const std::optional<Exit>& Unwinder::exitFrom(uint64_t pc) {
  const auto [entry, isNew] = exits_.try_emplace(pc);
  if (isNew) entry->second = findArm64Exit(*space_, pc);
  return entry->second;
}

const Unwinder::Site& Unwinder::siteAt(uint64_t address) {
  static const Site outside;
  if (const auto known = sites_.find(address); known != sites_.end()) return known->second;
  const Module* module = space_->holding(address);
  if (module == nullptr) return outside;
  Extent extent = findExtent(*space_, module->unwindHeader, address);
  extent.start = std::max(extent.start, module->codeStart);
  return sites_[address] = {.module = module, .extent = extent, .call = callBefore(*space_, address + 1)};
}

// V8's own routines lie in its library, and have no tables.
bool Unwinder::isV8s(const Site& site) { return site.module == nullptr || (site.module->holdsV8 && !site.extent.rule); }

bool Unwinder::isReturnAddress(uint64_t address) {
  if (address < kLeastCodeAddress) return false;
  if (space_->holding(address - 1) == nullptr) return code_.holding(address - 1) != nullptr;
  const Site& site = siteAt(address - 1);
  return site.call || isV8s(site);
}

// V8 has code that we were never told of, but a step into it must bring a sound frame pointer.
bool Unwinder::isBelievable(const Registers& caller) {
  return space_->holding(caller.pc) != nullptr || isReturnAddress(caller.pc) ||
         (caller.fp >= caller.sp && wordAt(caller.fp));
}

bool Unwinder::mayCall(uint64_t returnAddress, const Site& callee) {
  const Site& caller = siteAt(returnAddress - 1);
  if (!caller.call || !caller.call->target) return true;
  const uint64_t target = *caller.call->target;
  if (caller.module == callee.module) return target >= callee.extent.start && target < callee.extent.end;
  // A call into another library goes to a stub, which is no function of its own.
  const Site& stub = siteAt(target);
  return stub.module == caller.module && (!stub.extent.rule || stub.extent.start != target);
}

std::optional<Unwinder::Position> Unwinder::stepByFramePointer(const Position& from) const {
  const uint64_t fp = from.registers.fp;
  const auto [callersFp, returnAddress] = std::pair(wordAt(fp), wordAt(fp + kWord));
  if (fp < from.registers.sp || !callersFp || !returnAddress) return std::nullopt;
  // On arm64 the pair need not be at the top of its frame.
  return Position{.registers = {.pc = withoutSignature(*returnAddress), .sp = fp + (2 * kWord), .fp = *callersFp},
                  .isSpExact = !kHasLinkRegister,
                  .isFpOwn = true};
}

std::optional<Unwinder::Position> Unwinder::stepFromCfa(const Position& from, const Rule& rule, uint64_t cfa) const {
  const uint64_t returnAddress =
      rule.returnOffset ? wordAt(moved(cfa, *rule.returnOffset)).value_or(0) : from.registers.link;
  if (returnAddress == 0 || cfa < from.registers.sp + (rule.returnOffset ? kWord : 0)) return std::nullopt;
  // In an epilogue, the tables may still name a slot from which the register has been restored.
  const uint64_t fp = rule.isFpLost ? 0 : from.registers.fp;
  const uint64_t callersFp = rule.fpOffset ? wordAt(moved(cfa, *rule.fpOffset)).value_or(fp) : fp;
  return Position{.registers = {.pc = withoutSignature(returnAddress), .sp = cfa, .fp = callersFp}};
}

std::optional<Unwinder::Position> Unwinder::step(const Position& from, const Site& site) {
  if (isV8s(site)) return stepByFramePointer(from);
  if (!site.extent.rule) return std::nullopt;
  const Rule& rule = *site.extent.rule;
  const Registers& registers = from.registers;
  if (rule.base == Rule::Base::kSp && from.isSpExact)
    return stepFromCfa(from, rule, moved(registers.sp, rule.cfaOffset));
  if (registers.fp < registers.sp || rule.base == Rule::Base::kUnknown) return std::nullopt;
  if (rule.base == Rule::Base::kFp) return stepFromCfa(from, rule, moved(registers.fp, rule.cfaOffset));
  // arm64's frame pointer points at the place where the caller's is saved.
  return rule.fpOffset && from.isFpOwn ? stepFromCfa(from, rule, registers.fp - moved(0, *rule.fpOffset))
                                       : std::nullopt;
}

// 0 if it is unknown.
uint64_t Unwinder::valueOf(const Position& at, const Origin& origin) const {
  const Registers& registers = at.registers;
  uint64_t base = origin.base < registers.others.size() ? registers.others.at(origin.base) : 0;
  if (origin.base == Origin::kFp) base = registers.fp;
  if (origin.base == Origin::kLink) base = registers.link;
  if (origin.base == Origin::kSp && at.isSpExact) base = registers.sp;
  if (base == 0) return 0;
  return origin.isLoaded ? wordAt(moved(base, origin.offset)).value_or(0) : moved(base, origin.offset);
}

std::optional<Unwinder::Position> Unwinder::stepByExit(const Position& from, const Exit& exit) {
  const uint64_t sp = valueOf(from, exit.sp);
  // Assembly that calls assembly trusts it to leave the other registers alone.
  Position caller{.registers = {.pc = withoutSignature(valueOf(from, exit.pc)),
                                .sp = sp,
                                .fp = valueOf(from, exit.fp),
                                .others = from.registers.others}};
  const bool isStuck = !from.isInnermost && caller.registers.pc == from.registers.pc && sp <= from.registers.sp;
  if (isStuck || !isReturnAddress(caller.registers.pc)) return std::nullopt;
  // The path may have strayed into another function, past a jump through a table.
  if (sp < from.registers.sp || (siteAt(caller.address()).extent.rule && !carriesOn(caller))) {
    caller.registers.sp = from.registers.sp;
    caller.isSpExact = false;
  }
  return caller;
}

// The word below a return address is the caller's frame pointer on x64 if V8 is the caller. On arm64 it is so unless
// the callee saved its return address alone, and then that has left the register as it was.
uint64_t Unwinder::framePointerAt(uint64_t slot, uint64_t returnAddress, const Registers& callee) {
  const uint64_t below = wordAt(slot - kWord).value_or(0);
  if (!kHasLinkRegister) return isV8s(siteAt(returnAddress - 1)) ? below : 0;
  return below > slot && wordAt(below) ? below : callee.fp;
}

// NOLINTBEGIN(misc-no-recursion): hasFrameNear's search gives exact frames, which need no further one

// Whether a caller's frame lies nearby. A far one nearly always fits by chance, so it needs other evidence.
bool Unwinder::hasFrameNear(const Position& at, const Site& site) {
  const std::optional<Rule>& rule = site.extent.rule;
  if (!rule || !rule->returnOffset) return false;
  const auto caller = searchStack(at, site);
  if (!caller) return false;
  const uint64_t cfa = caller->registers.sp;
  const std::optional<CallInstruction>& call = siteAt(caller->address()).call;
  return moved(cfa, -rule->cfaOffset) - at.registers.sp <= kMostSavedBytes ||
         moved(cfa, *rule->returnOffset) == at.registers.fp + kWord || (call && call->target == site.extent.start);
}

bool Unwinder::carriesOn(Position from) {
  for (int steps = 0; steps < kTrialSteps; ++steps) {
    const Site& site = siteAt(from.address());
    if (site.extent.rule && site.extent.rule->isOutermost) return true;
    const auto next = step(from, site);
    // A function that needs a register which we lack says nothing against the guess.
    if (!next && (steps > 0 || (site.extent.rule && site.extent.rule->base != Rule::Base::kSp))) return true;
    if (!next) return !from.isSpExact && hasFrameNear(from, site);
    if (!isReturnAddress(next->registers.pc)) return false;
    from = *next;
  }
  return true;
}

// Stale frames of finished calls may still fit each other, but their chain breaks off where the live ones begin.
bool Unwinder::carriesOnToTheEnd(Position from) {
  for (size_t steps = 0; steps < kMostFrames; ++steps) {
    const Site& site = siteAt(from.address());
    const std::optional<Rule>& rule = site.extent.rule;
    if ((rule && rule->isOutermost) || (isV8s(site) && steps > 0)) return true;
    const auto next = step(from, site);
    // Only the end of the copy excuses a step that fails.
    if (!next) return rule && steps > 0 && !wordAt(moved(from.registers.sp, rule->cfaOffset));
    if (!isReturnAddress(next->registers.pc)) return false;
    from = *next;
  }
  return true;
}

std::optional<Unwinder::Position> Unwinder::searchStack(const Position& from, const Site& site) {
  const std::optional<Rule>& rule = site.extent.rule;
  const Registers& registers = from.registers;
  // If the return address is in a register that we lack, the nearest on the stack is that of the caller's caller.
  const bool skipsCaller = kHasLinkRegister && rule && !rule->returnOffset;
  const bool hasSlot = rule && rule->returnOffset && rule->base != Rule::Base::kUnknown;
  const Rule known = rule.value_or(Rule());
  const int64_t returnOffset = known.returnOffset.value_or(0);
  const bool hasLeastSlot = hasSlot && !from.isSpExact && known.base == Rule::Base::kSp;
  const uint64_t first = hasLeastSlot ? moved(registers.sp, known.cfaOffset + returnOffset) : registers.sp;
  for (uint64_t slot = first; const auto word = wordAt(slot); slot += kWord) {
    const uint64_t address = withoutSignature(*word);
    if (!isReturnAddress(address)) continue;
    const bool isLikely = skipsCaller || mayCall(address, site);
    // A tail call or a stub can make the true caller look unlikely, and skipping it would leave out callers.
    if (!isLikely && !hasLeastSlot) continue;
    std::optional caller =
        Position{.registers = {.pc = address, .sp = slot + kWord, .fp = framePointerAt(slot, address, registers)},
                 .isSpExact = !kHasLinkRegister};
    if (hasSlot) caller = stepFromCfa(from, known, slot - moved(0, returnOffset));
    if (caller && (isLikely ? carriesOn(*caller) : carriesOnToTheEnd(*caller))) return caller;
  }
  return std::nullopt;
}

// NOLINTEND(misc-no-recursion)

std::optional<Unwinder::Position> Unwinder::guess(const Position& from, const Site& site) {
  if (!kHasLinkRegister || site.extent.rule) return searchStack(from, site);
  const Registers& registers = from.registers;
  if (const auto exit = isV8s(site) ? std::nullopt : exitFrom(registers.pc)) {
    if (const auto caller = stepByExit(from, *exit)) return caller;
    // The return address is not on the stack, so a search would leave out callers and not say so.
    if (hasAllRegisters_ && !exit->pc.isLoaded) return std::nullopt;
  }
  const uint64_t link = withoutSignature(registers.link);
  if (isReturnAddress(link) && siteAt(link - 1).extent.rule && mayCall(link, site)) {
    const Position caller{.registers = {.pc = link, .sp = registers.sp, .fp = registers.fp}, .isSpExact = false};
    if (carriesOn(caller)) return caller;
  }
  return searchStack(from, site);
}

// Whether a frame's caller lies beyond the copy. A guess could then only find a stale frame.
bool Unwinder::reachesPastCopy(const Position& at, const Site& site) const {
  const std::optional<Rule>& rule = site.extent.rule;
  if (!rule || !at.isSpExact || rule->base == Rule::Base::kUnknown) return false;
  const uint64_t cfa = moved(rule->base == Rule::Base::kSp ? at.registers.sp : at.registers.fp, rule->cfaOffset);
  return cfa > stackStart_ + stack_.size && cfa - at.registers.sp < kMostFrameBytes;
}

void Unwinder::addFrames(const Position& at, const Site& site, bool isGuess) {
  const Code* code = isV8s(site) ? code_.holding(at.address()) : nullptr;
  Frame frame{.code = code, .isGuess = isGuess};
  if (code == nullptr && site.module != nullptr) {
    const bool hasBounds = site.extent.rule.has_value();
    const uint64_t near = std::max(site.extent.start, at.address() / kFunctionAlignment * kFunctionAlignment);
    frame.module = site.module;
    frame.offset = (hasBounds ? site.extent.start : near) - site.module->bias;
    frame.gapOffset = hasBounds ? 0 : site.extent.start - site.module->bias;
  }
  walk_.frames.push_back(frame);
  if (!isV8s(site) || (code != nullptr && code->isScript())) return;

  // All interpreted functions run the same routines, but each frame points to its own bytecode.
  const Registers& registers = at.registers;
  const bool hasContext = wordAt(registers.fp - kContextSlot).value_or(0) % 2 == 1;
  const Code* caller = hasContext ? code_.bytecodeOf(wordAt(registers.fp - kBytecodeSlot).value_or(0)) : nullptr;
  if (caller == nullptr && at.isInnermost) {
    // A routine without a frame would hide the compiled function that called it.
    const uint64_t address = kHasLinkRegister ? registers.link : wordAt(registers.sp).value_or(0);
    if (address != wordAt(registers.fp + kWord)) caller = code_.holding(withoutSignature(address) - 1);
  }
  if (caller == nullptr || !caller->isScript()) return;
  // In an outer frame the routine is only the interpreter, and keeping it would split one stack into two.
  const bool keepsRoutine = at.isInnermost && (code != nullptr || site.module != nullptr);
  if (keepsRoutine) walk_.frames.emplace_back();
  walk_.frames.back() = {.code = caller, .isGuess = isGuess && !keepsRoutine};
}

const Walk& Unwinder::walk(const Registers& registers, const StackCopy& stack) {
  // No site is dropped during a walk, which holds references to them.
  if (sites_.size() > kMostSites) forgetSites();
  stack_ = stack;
  stackStart_ = registers.sp;
  hasAllRegisters_ = registers.link != 0;
  walk_.frames.clear();
  walk_.isCut = true;
  std::optional at = Position{.registers = registers, .isInnermost = true};
  for (bool isGuess = false; at && walk_.frames.size() < kMostFrames;) {
    const Site& site = siteAt(at->address());
    addFrames(*at, site, isGuess);
    if (site.extent.rule && site.extent.rule->isOutermost) {
      walk_.isCut = false;
      break;
    }
    const auto next = step(*at, site);
    if (!next && reachesPastCopy(*at, site)) break;
    isGuess = !next || !isBelievable(next->registers);
    at = isGuess ? guess(*at, site) : next;
  }
  return walk_;
}

}  // namespace framescope::stacks
