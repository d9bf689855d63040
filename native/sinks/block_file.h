#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The container of a recording. docs/file-format.md defines it.
namespace framescope::capture {

enum class BlockType : uint8_t { kMetadata = 1, kCalls = 2, kEnd = 3 };

void appendFileHeader(std::string& bytes);
void appendBlock(std::string& bytes, BlockType type, std::string_view payload);

uint32_t crc32(std::string_view bytes);

// Returns 0, or the errno that stopped it.
int writeAll(int fd, std::string_view bytes);

}  // namespace framescope::capture
