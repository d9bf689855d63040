#include "capture/series_encoder.h"

#include <array>
#include <cstring>

#include "capture/block_file.h"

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

char* putDifference(char* out, uint64_t value, uint64_t previous) {
  const auto difference = static_cast<int64_t>(value - previous);
  return putVarint(out, (static_cast<uint64_t>(difference) << 1U) ^ static_cast<uint64_t>(difference >> 63));
}

char* putWord(char* out, uint64_t word) {
  std::memcpy(out, &word, sizeof word);
  return out + sizeof word;
}

KeyEncoding encodingOf(const Record& record) {
  // Below this, a reader that adds up differences in doubles stays exact.
  constexpr int64_t kSmall = int64_t{1} << 51U;
  const auto key = static_cast<int64_t>(record.key);
  switch (record.keyType) {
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
  if (buffer_.size() < needed) buffer_.resize(2 * needed);
  if (count_++ == 0) firstStartNs_ = startNs_ = call.startNs;

  const Record& record = call.record;
  const KeyEncoding encoding = encodingOf(record);
  const unsigned flags = (record.call != nextCall_ ? kCallJumps : 0U) | (record.parent != parent_ ? kParentChanges : 0U);
  char* out = buffer_.data() + size_;
  *out++ = static_cast<char>(encoding | flags);
  if ((flags & kCallJumps) != 0) out = putDifference(out, record.call, nextCall_);
  if ((flags & kParentChanges) != 0) out = putVarint(out, record.parent);
  out = putDifference(out, call.startNs, startNs_);
  out = putVarint(out, call.elapsedNs);
  if (encoding == kSmallInteger) {
    out = putDifference(out, record.key, key_);
    key_ = record.key;
  } else if (encoding != kCallIndex) {
    out = putWord(out, record.key);
  }
  const uint64_t* value = record.values();
  for (size_t left = series.fieldsOffset(); left > 0; --left) out = putVarint(out, *value++);
  for (size_t left = series.fieldCount; left > 0; --left) out = putWord(out, *value++);

  size_ = static_cast<size_t>(out - buffer_.data());
  nextCall_ = record.call + 1;
  parent_ = record.parent;
  startNs_ = call.startNs;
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
