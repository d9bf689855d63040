#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "os/pages.h"

namespace framescope::producer {

constexpr size_t kMaxLabels = 8;
constexpr size_t kMaxLabelBytes = 252;

// The labels of one open call. lib/protocol/black-box.ts has the same layout.
struct LabelSheet {
  uint64_t call;
  uint64_t chain;
  uint16_t series;
  bool isInUse;
  std::array<uint8_t, kMaxLabels> lengths;
  std::array<std::array<char, kMaxLabelBytes>, kMaxLabels> texts;

  // Sets labels from `first` on. `joined` has zero bytes between them, and an empty one of several changes nothing.
  void set(size_t first, std::string_view joined);
  void setOne(size_t label, std::string_view text);
  // Joins the labels with zero bytes, up to the last that is set.
  void joinInto(std::string& joined) const;
};

// The sheets of one thread's open calls. Like the calls, they lie where they can be read without the thread's help.
class LabelTable {
 public:
  static constexpr size_t kBytes = size_t{8} << 20U;

  // Throws std::bad_alloc.
  explicit LabelTable(os::FileRange range) : pages_(kBytes, std::move(range)) {}

  // For the recording thread. Throws std::bad_alloc.
  LabelSheet& take(uint16_t series, uint64_t call);
  void release(LabelSheet& sheet);

  // For another thread: copies of those in use.
  [[nodiscard]] std::vector<LabelSheet> inUse() const;

 private:
  // The first word says how many sheets follow it.
  [[nodiscard]] LabelSheet* sheets() const {
    return reinterpret_cast<LabelSheet*>(static_cast<uint64_t*>(pages_.data()) + 1);
  }

  os::Pages pages_;
  std::atomic<size_t> taken_ = 0;
  std::vector<LabelSheet*> free_;
  std::deque<LabelSheet> overflow_;  // sheets that did not fit, which no other thread can see
};

}  // namespace framescope::producer
