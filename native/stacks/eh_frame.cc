#include "stacks/eh_frame.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "stacks/machine.h"

namespace framescope::stacks {

namespace {

// The low four bits of a pointer's encoding are its format, and the next three say what it is relative to.
constexpr unsigned kFromOwnAddress = 0x10;
constexpr uint32_t kMostEntryBytes = 1U << 20U;
constexpr size_t kMostRemembered = 64;
// Version 1, and the encodings that every linker uses: the table has 32-bit offsets from the header.
constexpr uint32_t kUsualHeader = 0x3B031B01;

// Reads one entry of .eh_frame. After a failure it reads zeros.
class EntryReader {
 public:
  EntryReader(Readable& memory, uint64_t address) : memory_(memory), at_(address), end_(address + sizeof(uint32_t)) {
    const auto length = fixed<uint32_t>();
    hasFailed_ |= length > kMostEntryBytes;
    end_ += length;
  }

  [[nodiscard]] uint64_t position() const { return at_; }
  [[nodiscard]] bool hasFailed() const { return hasFailed_; }
  [[nodiscard]] bool hasMore() const { return !hasFailed_ && at_ < end_; }
  void fail() { hasFailed_ = true; }

  void skip(uint64_t bytes) {
    hasFailed_ |= bytes > end_ - at_;
    if (!hasFailed_) at_ += bytes;
  }

  template <typename T>
  T fixed() {
    skip(sizeof(T));
    const auto value = hasFailed_ ? std::nullopt : memory_.get<T>(at_ - sizeof(T));
    hasFailed_ = !value;
    return value.value_or(0);
  }

  // LEB128. A signed one comes back in two's complement.
  uint64_t number(bool isSigned = false) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = fixed<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return isSigned && byte >= 0x40 ? value | (UINT64_MAX << (shift + 7)) : value;
    }
    fail();
    return 0;
  }

  uint64_t pointer(unsigned encoding) {
    const uint64_t base = (encoding & 0x70U) == kFromOwnAddress ? at_ : 0;
    switch (encoding & 0x0FU) {
      case 0x00:
      case 0x04:
      case 0x0C: return base + fixed<uint64_t>();
      case 0x03: return base + fixed<uint32_t>();
      case 0x0B: return base + static_cast<uint64_t>(int64_t{fixed<int32_t>()});
      default: fail(); return 0;
    }
  }

 private:
  Readable& memory_;
  uint64_t at_;
  uint64_t end_;
  bool hasFailed_ = false;
};

// What a CIE, the entry that many functions share, says before its instructions.
struct Common {
  uint64_t codeAlignment = 0;
  uint64_t dataAlignment = 0;
  uint64_t returnRegister = 0;
  unsigned pointerEncoding = 0;
  bool hasAugmentation = false;
};

Common readCommon(EntryReader& reader) {
  Common common;
  if (reader.fixed<uint32_t>() != 0) reader.fail();
  const auto version = reader.fixed<uint8_t>();
  std::string letters;
  while (const char letter = reader.fixed<char>()) letters += letter;
  common.codeAlignment = reader.number();
  common.dataAlignment = reader.number(true);
  common.returnRegister = version == 1 ? reader.fixed<uint8_t>() : reader.number();
  common.hasAugmentation = letters.starts_with('z');
  if (!common.hasAugmentation) return common;
  const uint64_t length = reader.number();
  const uint64_t end = reader.position() + length;
  for (const char letter : letters) {
    if (letter == 'R') common.pointerEncoding = reader.fixed<uint8_t>();
    if (letter == 'P') reader.pointer(reader.fixed<uint8_t>());
    if (letter == 'L') reader.skip(1);
  }
  reader.skip(end - reader.position());
  return common;
}

// Runs DWARF's instructions up to one address, and follows only the registers that a walk needs.
class RuleMachine {
 public:
  RuleMachine(const Common& common, uint64_t start, uint64_t address) : common_(common), at_(start), goal_(address) {}

  std::optional<Rule> run(EntryReader& shared, EntryReader& own) {
    while (shared.hasMore()) step(shared);
    initial_ = rule_;
    while (own.hasMore() && at_ <= goal_) step(own);
    return shared.hasFailed() || own.hasFailed() ? std::nullopt : std::optional(rule_);
  }

 private:
  [[nodiscard]] int64_t scaled(uint64_t offset) const { return static_cast<int64_t>(offset * common_.dataAlignment); }
  void advance(uint64_t steps) { at_ += steps * common_.codeAlignment; }

  void setBase(uint64_t name) {
    rule_.base = name == kDwarfSp ? Rule::Base::kSp : Rule::Base::kUnknown;
    if (name == kDwarfFp) rule_.base = Rule::Base::kFp;
  }

  void place(uint64_t name, std::optional<int64_t> offset) {
    if (name == common_.returnRegister) rule_.returnOffset = offset;
    if (name != kDwarfFp) return;
    rule_.fpOffset = offset;
    rule_.isFpLost = false;
  }

  void restore(uint64_t name) { place(name, name == kDwarfFp ? initial_.fpOffset : initial_.returnOffset); }

  // The register's value is somewhere that we do not follow.
  void lose(uint64_t name) {
    place(name, std::nullopt);
    rule_.isFpLost |= name == kDwarfFp;
    if (name == common_.returnRegister) rule_.base = Rule::Base::kUnknown;
  }

  void step(EntryReader& reader) {
    const unsigned code = reader.fixed<uint8_t>();
    const unsigned operand = code & 0x3FU;
    switch (code >> 6U) {
      case 1: advance(operand); break;
      case 2: place(operand, scaled(reader.number())); break;
      case 3: restore(operand); break;
      default: stepExtended(code, reader);
    }
  }

  void stepExtended(unsigned code, EntryReader& reader) {
    switch (code) {
      case 0x00:         // nop
      case 0x2D: break;  // negate_ra_state: every return address loses its signature anyway
      case 0x02: advance(reader.fixed<uint8_t>()); break;
      case 0x03: advance(reader.fixed<uint16_t>()); break;
      case 0x04: advance(reader.fixed<uint32_t>()); break;
      case 0x0A:  // remember_state
        remembered_.push_back(rule_);
        if (remembered_.size() > kMostRemembered) reader.fail();
        break;
      case 0x0B:  // restore_state
        if (remembered_.empty()) break;
        rule_ = remembered_.back();
        remembered_.pop_back();
        break;
      case 0x0E: rule_.cfaOffset = static_cast<int64_t>(reader.number()); break;
      case 0x13: rule_.cfaOffset = scaled(reader.number(true)); break;
      case 0x0F:  // def_cfa_expression
        rule_.base = Rule::Base::kUnknown;
        reader.skip(reader.number());
        break;
      case 0x2E: reader.number(); break;  // GNU_args_size
      default: stepOnRegister(code, reader.number(), reader);
    }
  }

  void stepOnRegister(unsigned code, uint64_t name, EntryReader& reader) {
    switch (code) {
      case 0x05:  // offset_extended, and its signed form
      case 0x11: place(name, scaled(reader.number(code == 0x11))); break;
      case 0x06: restore(name); break;
      case 0x07:  // undefined
        lose(name);
        rule_.isOutermost |= name == common_.returnRegister;
        break;
      case 0x08: place(name, std::nullopt); break;  // same_value
      case 0x09:                                    // register, val_offset and its signed form
      case 0x14:
      case 0x15:
        reader.number();
        lose(name);
        break;
      case 0x0C:  // def_cfa, and its signed form
      case 0x12:
        setBase(name);
        rule_.cfaOffset = code == 0x0C ? static_cast<int64_t>(reader.number()) : scaled(reader.number(true));
        break;
      case 0x0D: setBase(name); break;
      case 0x10:  // expression, val_expression
      case 0x16:
        reader.skip(reader.number());
        lose(name);
        break;
      default: reader.fail();
    }
  }

  const Common& common_;
  uint64_t at_;
  uint64_t goal_;
  Rule rule_;
  Rule initial_;
  std::vector<Rule> remembered_;
};

// `gap` is what lies between this entry's start and the next one's.
Extent readFunction(Readable& memory, uint64_t entry, uint64_t address, Extent gap) {
  EntryReader own(memory, entry);
  const uint64_t pointerAt = own.position();
  EntryReader shared(memory, pointerAt - own.fixed<uint32_t>());
  const Common common = readCommon(shared);
  const uint64_t start = own.pointer(common.pointerEncoding);
  const uint64_t end = start + own.pointer(common.pointerEncoding & 0x0FU);
  if (common.hasAugmentation) own.skip(own.number());
  if (own.hasFailed() || shared.hasFailed() || start != gap.start || end < start) return gap;
  if (address >= end) return {.start = end, .end = gap.end, .rule = {}};
  return {.start = start, .end = end, .rule = RuleMachine(common, start, address).run(shared, own)};
}

}  // namespace

std::vector<int32_t> makeUnwindHeader(Readable& memory, uint64_t start, uint64_t end, uint64_t header) {
  std::map<uint64_t, unsigned> encodings;  // by the address of each shared entry
  std::vector<std::pair<int32_t, int32_t>> rows;
  for (uint64_t entry = start; entry < end;) {
    const uint32_t length = memory.get<uint32_t>(entry).value_or(0);
    if (length == 0) break;
    EntryReader own(memory, entry);
    const uint64_t pointerAt = own.position();
    const auto shared = encodings.find(pointerAt - own.fixed<uint32_t>());
    if (shared == encodings.end()) {
      EntryReader common(memory, entry);
      encodings[entry] = readCommon(common).pointerEncoding;
    } else {
      rows.emplace_back(static_cast<int32_t>(own.pointer(shared->second) - header),
                        static_cast<int32_t>(entry - header));
    }
    entry = pointerAt + length;
  }
  std::ranges::sort(rows);
  std::vector<int32_t> words{kUsualHeader, 0, static_cast<int32_t>(rows.size())};
  for (const auto& [function, entry] : rows) words.insert(words.end(), {function, entry});
  return words;
}

Extent findExtent(Readable& memory, uint64_t header, uint64_t address) {
  Extent gap;
  if (memory.get<uint32_t>(header) != kUsualHeader) return gap;
  const auto fromHeader = [&](int32_t offset) { return header + static_cast<uint64_t>(int64_t{offset}); };
  std::optional<uint64_t> entry;
  for (uint64_t low = 0, high = memory.get<uint32_t>(header + 8).value_or(0); low < high;) {
    const uint64_t middle = (low + high) / 2;
    const auto row = memory.get<std::array<int32_t, 2>>(header + 12 + (8 * middle));
    if (!row) return {};
    if (fromHeader(row->front()) <= address) {
      gap.start = fromHeader(row->front());
      entry = fromHeader(row->back());
      low = middle + 1;
    } else {
      gap.end = fromHeader(row->front());
      high = middle;
    }
  }
  return entry ? readFunction(memory, *entry, address, gap) : gap;
}

}  // namespace framescope::stacks
