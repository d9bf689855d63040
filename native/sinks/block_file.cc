#include "sinks/block_file.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "sinks/json.h"

namespace framescope::sinks {

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "FSCOPE\r\n";
// A reader that wants a window reads whole segments, and visits every index block.
constexpr uint64_t kSegmentBytes = uint64_t{1} << 20U;

// Table n gives the CRC of a byte followed by n zeros, so that eight bytes can be taken at once.
constexpr auto kCrcTables = [] {
  constexpr uint32_t kPolynomial = 0xEDB88320;
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * kPolynomial);
      table[byte] = crc;
    }
  }
  return tables;
}();

void appendUint32(std::string& bytes, uint32_t value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

uint32_t crc32(std::string_view bytes) {
  uint32_t crc = UINT32_MAX;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    word ^= crc;
    crc = 0;
    for (size_t byte = 0; byte < 8; ++byte) crc ^= kCrcTables[7 - byte][(word >> (8 * byte)) & 0xFFU];
  }
  for (const char byte : bytes) crc = kCrcTables[0][(crc ^ static_cast<uint8_t>(byte)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

}  // namespace

void appendBlock(std::string& bytes, BlockType type, std::string_view payload) {
  const size_t start = bytes.size();
  appendUint32(bytes, static_cast<uint32_t>(type));
  appendUint32(bytes, static_cast<uint32_t>(payload.size()));
  appendUint32(bytes, crc32(payload));
  // With a checksum of its own, a damaged length cannot pass for a file that was cut off.
  appendUint32(bytes, crc32(std::string_view(bytes).substr(start)));
  bytes += payload;
}

BlockFile::BlockFile() : bytes_(kMagic) { appendUint32(bytes_, kFormatVersion); }

void BlockFile::appendMetadata(std::string_view payload) {
  segment_.metadataOffsets.push_back(std::to_string(offset()));
  appendBlock(bytes_, BlockType::kMetadata, payload);
}

void BlockFile::append(BlockType type, std::string_view payload, TimeRange times) {
  appendBlock(bytes_, type, payload);
  segment_.times.include(times);
  if (type != BlockType::kEnd && offset() - segment_.previousIndex >= kSegmentBytes) appendIndex();
}

std::string BlockFile::take() {
  taken_ += bytes_.size();
  return std::exchange(bytes_, {});
}

void BlockFile::appendIndex() {
  const uint64_t own = offset();
  appendBlock(bytes_, BlockType::kIndex,
              JsonObject()
                  .number("offset", own)
                  .number("previous", segment_.previousIndex)
                  .number("firstNs", segment_.times.firstNs)
                  .number("lastNs", segment_.times.lastNs)
                  .list("metadata", segment_.metadataOffsets)
                  .str());
  segment_ = Segment();
  segment_.previousIndex = own;
}

}  // namespace framescope::sinks
