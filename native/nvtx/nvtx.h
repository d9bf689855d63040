#pragma once

#include <sys/types.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

// The NVTX calls that framescope makes. Built without NVIDIA's headers, they do nothing.
namespace framescope::nvtx {

bool isCompiledIn();

// The first call lets NVTX load the tool named in NVTX_INJECTION64_PATH. None can attach later.
bool isToolAttached();

struct Style {
  uint32_t color = 0;  // ARGB; 0 leaves it to the tool
  uint32_t category = 0;
  std::string categoryName;  // takes the place of `category`
};

// A registered name with its domain and style.
struct Label {
  void* domain = nullptr;
  void* name = nullptr;
  uint32_t color = 0;
  uint32_t category = 0;
};

struct Payload {
  enum class Type : uint8_t { kNone, kSigned, kUnsigned, kDouble };
  Type type = Type::kNone;
  uint64_t bits = 0;

  // A whole number becomes an integer, so that 7 and 7n are the same frame.
  [[nodiscard]] Payload normalized() const {
    constexpr double kInt64Bound = 0x1p63;
    const auto number = std::bit_cast<double>(bits);
    if (type != Type::kDouble || std::isnan(number) || std::abs(number) >= kInt64Bound) return *this;
    const auto integer = static_cast<int64_t>(number);
    if (static_cast<double>(integer) != number) return *this;
    return {.type = Type::kSigned, .bits = static_cast<uint64_t>(integer)};
  }
};

// An empty domain is the default one. Each domain is created once per process: a second one with
// the same name would double its rows in Nsight Systems' summaries.
Label registerLabel(const std::string& domain, const std::string& name, const Style& style);

struct Counter {
  void* domain = nullptr;
  uint64_t id = 0;  // 0 without a tool, or with headers that lack counters
};

Counter registerCounter(const std::string& domain, const std::string& name);
void sample(const Counter& counter, double value);

void push(const Label& label, Payload payload);
void pop(const Label& label);
uint64_t start(const Label& label, Payload payload);
void end(const Label& label, uint64_t rangeId);
void mark(const Label& label, Payload payload);
void nameThread(pid_t tid, const std::string& name);

}  // namespace framescope::nvtx
