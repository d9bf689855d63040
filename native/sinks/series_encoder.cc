#include "sinks/series_encoder.h"

#include <array>
#include <cstring>
#include <utility>

#include "sinks/block_file.h"

namespace framescope::capture {

namespace {

// The low three bits of a call's first byte.
enum KeyEncoding : uint8_t { kCallIndex, kSmallInteger, kInt64, kUint64, kDouble };
constexpr unsigned kCallJumps = 8;
constexpr unsigned kParentChanges = 16;

constexpr size_t kMaxVarintBytes = 10;

char* putVarint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<char>(value | 0x80U);
  *out++ = static_cast<char>(value);
  return out;
}

// Zigzag: small numbers of either sign stay short.
char* putSigned(char* out, uint64_t value) { return putVarint(out, (value << 1U) ^ (0 - (value >> 63U))); }

char* putWord(char* out, uint64_t word) {
  std::memcpy(out, &word, sizeof word);
  return out + sizeof word;
}

KeyEncoding encodingOf(Key given) {
  // Below this, a reader that adds up differences in doubles stays exact.
  constexpr int64_t kSmall = int64_t{1} << 51U;
  const auto key = static_cast<int64_t>(given.bits);
  switch (given.type) {
    case Key::Type::kSigned: return key > -kSmall && key < kSmall ? kSmallInteger : kInt64;
    case Key::Type::kUnsigned: return kUint64;
    case Key::Type::kDouble: return kDouble;
    case Key::Type::kNone: break;
  }
  return kCallIndex;
}

}  // namespace

void SeriesEncoder::add(const Series& series, const Call& call) {
  const size_t needed = size_ + ((series.recordWords + 1) * kMaxVarintBytes);
  if (buffer_.size() < needed) [[unlikely]]
    buffer_.resize(2 * needed);
  if (count_++ == 0) firstStartNs_ = startNs_ = call.startNs;

  // All is read before the first byte is written, because a write through char* could change anything.
  const Record& record = call.record;
  const Key key = Key{.type = record.keyType, .bits = record.key}.normalized();
  const KeyEncoding encoding = encodingOf(key);
  const uint64_t jump = record.call - std::exchange(nextCall_, record.call + 1);
  const uint16_t parent = record.parent;
  const bool parentChanges = std::exchange(parent_, parent) != parent;
  const uint64_t sinceLast = call.startNs - std::exchange(startNs_, call.startNs);
  const uint64_t keyStep = encoding == kSmallInteger ? key.bits - std::exchange(key_, key.bits) : 0;
  const uint64_t elapsedNs = call.elapsedNs;
  const size_t varints = series.fieldsOffset();
  const size_t fields = series.fieldCount;
  char* const base = buffer_.data();
  char* out = base + size_;

  *out++ = static_cast<char>(encoding | (jump != 0 ? kCallJumps : 0U) | (parentChanges ? kParentChanges : 0U));
  if (jump != 0) out = putSigned(out, jump);
  if (parentChanges) out = putVarint(out, parent);
  out = putVarint(putSigned(out, sinceLast), elapsedNs);
  if (encoding == kSmallInteger) {
    out = putSigned(out, keyStep);
  } else if (encoding != kCallIndex) {
    out = putWord(out, key.bits);
  }
  const uint64_t* value = record.values();
  for (size_t left = varints; left > 0; --left) out = putVarint(out, *value++);
  for (size_t left = fields; left > 0; --left) out = putWord(out, *value++);
  size_ = static_cast<size_t>(out - base);
}

void SeriesEncoder::flush(const Series& series, std::string& bytes) {
  if (count_ == 0) {
    std::string().swap(buffer_);  // a series that has gone quiet gives its memory back
    return;
  }
  std::array<char, 3 * kMaxVarintBytes> header{};
  char* end = putVarint(putVarint(putVarint(header.data(), series.id), count_), firstStartNs_);
  appendBlock(bytes, BlockType::kCalls, std::string(header.data(), end).append(buffer_, 0, size_));
  size_ = count_ = nextCall_ = key_ = 0;
  parent_ = 0;
}

}  // namespace framescope::capture
