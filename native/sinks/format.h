#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>

// The numbers and encodings of a recording. docs/file-format.md defines them, and lib/protocol/format.ts has the same.
namespace framescope::sinks {

constexpr uint32_t kFormatVersion = 3;

enum class BlockType : uint8_t {
  kMetadata = 1,
  kEnd = 3,
  kBatch = 4,
  kIndex = 5,
  kTallies = 6,
  kThreadTimes = 7,
  kProfiles = 8,
  kOpenCalls = 9,
  kLoad = 10,
  kMemory = 11,
  kHoldings = 12
};

// The figures of a load block. Each is a sum over the block's stretch, in nanoseconds.
enum class LoadFigure : uint8_t {
  kCpus,
  kIdle,
  kRunQueue,
  kThrottled,
  kJobsRunning,
  kJobsQueued,
  kPoolBusy,
  kPoolBacklog,
  kPoolUntimed,
  kSleptUntilTimer,
  kSleptUntilInput,
  kMachineCpus,
  kChildrenBusy
};

// The figures of a memory block. Times are in microseconds, and the rest in KiB.
enum class MemoryFigure : uint8_t {
  kCpuTime,
  kResident,
  kPeak,
  kHeap,
  kBuffers,
  kNative,
  kAllocator,
  kOwn,
  kCollectedAt,
  kKeptHeap,
  kKeptBuffers,
  kHeapRoom,
  kLimit,
  kLimitUsed,
  kUsedHeap
};

// What a holder in a block of holdings has allocated.
enum class HoldingKind : uint8_t { kBlocks, kObjects };

// The low three bits of a record's first byte, and its flags.
enum KeyEncoding : uint8_t { kCallIndex, kSmallInteger, kInt64, kUint64, kDouble, kFloat };
constexpr unsigned kCallJumps = 8;
constexpr unsigned kParentChanges = 16;
constexpr unsigned kHasCauses = 32;
constexpr unsigned kHasFailed = 64;
constexpr unsigned kHasTrailer = 128;

// What a trailer holds.
constexpr unsigned kHasChain = 1;
constexpr unsigned kHasLabels = 2;
constexpr unsigned kHasLinks = 4;
constexpr unsigned kAreLinksFolded = 8;
// Which optional parts a link has.
constexpr unsigned kLinkThread = 1;
constexpr unsigned kLinkCall = 2;
constexpr unsigned kLinkText = 4;
constexpr unsigned kLinkInner = 8;
constexpr unsigned kLinkThrottled = 16;
constexpr unsigned kLinkFolded = 32;
constexpr unsigned kLinkAwake = 64;

// The first varint of a field. A whole number is stored in it, after these.
enum FieldEncoding : uint8_t { kFieldUnset, kFieldDouble, kFieldWhole };

enum TallyNumber : uint8_t {
  kDropped = 0,
  kThinned = 1,
  kUnfinished = 2,
  kSampledOwnNs = 3,
  kSampledOtherNs = 4,
  kStartupNs = 5,
  kGivenUp = 6,
  kFirstMisuse = 16,
};

// What a block of open calls lists.
enum OpenCallsKind : uint8_t { kStillOpen, kLeftOpen };

// Whose samples a profile holds.
enum class ProfileKind : uint8_t { kOrdinary, kCall, kOpenCall, kCrowdedOut, kOutside };
// The flags of a profile's entries. The two bits below these are the thread's state.
constexpr unsigned kIsRepeat = 4;
constexpr unsigned kIsInFrame = 8;
constexpr unsigned kIsInOtherSpan = 16;
constexpr unsigned kIsShared = 32;

constexpr size_t kMaxVarintBytes = 10;

template <typename Output>
Output putVarint(Output out, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<char>(value | 0x80U);
  *out++ = static_cast<char>(value);
  return out;
}

// Keeps small numbers of either sign short.
constexpr uint64_t zigzag(uint64_t value) { return (value << 1U) ^ (0 - (value >> 63U)); }

inline void appendVarints(std::string& bytes, std::initializer_list<uint64_t> values) {
  for (const uint64_t value : values) putVarint(std::back_inserter(bytes), value);
}

}  // namespace framescope::sinks
