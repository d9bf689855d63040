#include "producer/label_table.h"

#include <algorithm>

namespace framescope::producer {

namespace {

// The thread writes its sheets without a lock, so this races on purpose. It is used only for calls that have been open
// for long, whose labels have stopped changing.
[[gnu::no_sanitize_thread, gnu::noinline]] void copyRacing(const LabelSheet& sheet, LabelSheet& copy) {
  const auto* from = reinterpret_cast<const volatile uint64_t*>(&sheet);
  auto* to = reinterpret_cast<uint64_t*>(&copy);
  for (size_t word = 0; word < sizeof(LabelSheet) / sizeof(uint64_t); ++word) to[word] = from[word];
}

[[gnu::no_sanitize_thread, gnu::noinline]] bool isInUseRacing(const volatile LabelSheet& sheet) {
  return sheet.isInUse;
}

}  // namespace

void LabelSheet::set(size_t first, std::string_view joined) {
  if (joined.empty()) setOne(first, joined);
  for (size_t label = first; !joined.empty(); ++label) {
    const std::string_view text = joined.substr(0, joined.find('\0'));
    if (!text.empty()) setOne(label, text);
    joined.remove_prefix(std::min(joined.size(), text.size() + 1));
  }
}

void LabelSheet::setOne(size_t label, std::string_view text) {
  if (label >= kMaxLabels) return;
  // The process can die at any instruction, and must not leave half of a text.
  lengths[label] = 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const size_t length = text.copy(texts[label].data(), kMaxLabelBytes);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  lengths[label] = static_cast<uint8_t>(length);
}

void LabelSheet::joinInto(std::string& joined) const {
  joined.clear();
  for (size_t label = 0; label < kMaxLabels; ++label)
    joined.append(texts[label].data(), std::min<size_t>(lengths[label], kMaxLabelBytes)).push_back('\0');
  joined.resize(joined.find_last_not_of('\0') + 1);
}

LabelSheet& LabelTable::take(uint16_t series, uint64_t call) {
  if (free_.empty()) {
    const size_t taken = taken_.load(std::memory_order_relaxed);
    const size_t bytes = sizeof(uint64_t) + ((taken + 1) * sizeof(LabelSheet));
    if (bytes > pages_.size()) {
      free_.push_back(&overflow_.emplace_back());
    } else {
      pages_.secure(bytes);
      free_.push_back(sheets() + taken);
      *static_cast<uint64_t*>(pages_.data()) = taken + 1;
      taken_.store(taken + 1, std::memory_order_release);
    }
  }
  LabelSheet& sheet = *free_.back();
  free_.pop_back();
  sheet.call = call;
  sheet.chain = 0;
  sheet.series = series;
  sheet.lengths = {};
  std::atomic_signal_fence(std::memory_order_release);
  sheet.isInUse = true;
  return sheet;
}

void LabelTable::release(LabelSheet& sheet) {
  sheet.isInUse = false;
  free_.push_back(&sheet);
}

std::vector<LabelSheet> LabelTable::inUse() const {
  std::vector<LabelSheet> copies;
  const size_t taken = taken_.load(std::memory_order_acquire);
  for (size_t index = 0; index < taken; ++index) {
    if (isInUseRacing(sheets()[index])) copyRacing(sheets()[index], copies.emplace_back());
  }
  return copies;
}

}  // namespace framescope::producer
