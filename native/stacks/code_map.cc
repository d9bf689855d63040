#include "stacks/code_map.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace framescope::stacks {

namespace {

// Bounds for the header before a BytecodeArray's first instruction: 54 to 64 bytes by V8's version, or 34 to 40 with
// compressed pointers. The upper bound is under two headers, so no neighbour is mistaken for the array.
constexpr uint64_t kLeastBytecodeHeader = 32;
constexpr uint64_t kMostBytecodeHeader = 66;
// With compressed pointers. Otherwise it is 8.
constexpr uint64_t kObjectAlignment = 4;

}  // namespace

std::shared_ptr<CodeNews::Inbox> CodeNews::subscribe() {
  auto inbox = std::make_shared<Inbox>();
  const std::scoped_lock lock(mutex_);
  inboxes_.push_back(inbox);
  ++subscriptions_;
  return inbox;
}

uint64_t CodeNews::audience() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(inboxes_, [](const auto& inbox) { return inbox.expired(); });
  return inboxes_.empty() ? 0 : subscriptions_;
}

void CodeNews::post(CodeEvent event) {
  const std::scoped_lock lock(mutex_);
  for (const auto& subscriber : inboxes_) {
    const auto inbox = subscriber.lock();
    if (!inbox) continue;
    // While the disk stalls, nobody empties the inbox. A full one wipes the map, since any code may have moved.
    if (inbox->size() == 2 * CodeMap::kMostEntries) *inbox = {{.code = {.size = UINT64_MAX, .name = ""}}};
    if (&subscriber != &inboxes_.back()) {
      inbox->push_back(event);
      continue;
    }
    inbox->push_back(std::move(event));
    return;
  }
}

CodeNews::Inbox CodeNews::take(Inbox& inbox) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(inbox, {});
}

void CodeMap::expect(std::vector<CodeEvent> events) { std::ranges::move(events, std::back_inserter(expected_)); }

void CodeMap::advanceTo(uint64_t timeNs) {
  for (; !expected_.empty() && expected_.front().timeNs <= timeNs; expected_.pop_front()) {
    CodeEvent& event = expected_.front();
    if (event.copyOf != 0) {
      noteMachineCode(event.start, event.code.size);
      routines_[event.start] = event;
    } else if (event.movedTo == 0) {
      insert(event.start, std::move(event.code));
    } else if (auto moved = entries_.extract(event.start)) {
      insert(event.movedTo, std::move(moved.mapped().code));
    }
  }
}

void CodeMap::noteMachineCode(uint64_t start, uint64_t size) {
  for (uint64_t region = start >> kRegionBits; region <= (start + size) >> kRegionBits; ++region)
    codeRegions_.set(region % codeRegions_.size());
}

void CodeMap::forgetLeastUsed() {
  std::vector<uint64_t> ages;
  ages.reserve(entries_.size());
  for (const auto& [address, entry] : entries_) ages.push_back(entry.usedAt);
  std::ranges::nth_element(ages, ages.begin() + (kMostEntries / 4));
  std::erase_if(entries_, [&](const auto& each) { return each.second.usedAt <= ages[kMostEntries / 4]; });
}

void CodeMap::insert(uint64_t start, Code code) {
  if (entries_.size() == kMostEntries) forgetLeastUsed();
  const uint64_t from = code.isBytecode ? start - std::min(start, kLeastBytecodeHeader) : start;
  auto next = entries_.lower_bound(from);
  if (next != entries_.begin() && std::prev(next)->first + std::prev(next)->second.code.size > from) --next;
  while (next != entries_.end() && next->first < start + std::max<uint64_t>(code.size, 1)) next = entries_.erase(next);
  if (code.name.empty()) return;
  if (!code.isBytecode) noteMachineCode(start, code.size);
  entries_.emplace_hint(next, start, Entry{.code = std::move(code), .usedAt = ++uses_});
}

const Code* CodeMap::use(Entry& entry) {
  entry.usedAt = ++uses_;
  return &entry.code;
}

const Code* CodeMap::listedAt(uint64_t address) {
  const auto after = entries_.upper_bound(address);
  if (after == entries_.begin()) return nullptr;
  auto& [start, entry] = *std::prev(after);
  return address - start < entry.code.size && !entry.code.isBytecode ? use(entry) : nullptr;
}

const Code* CodeMap::holding(uint64_t address) {
  if (!codeRegions_[(address >> kRegionBits) % codeRegions_.size()]) return nullptr;
  const Code* listed = listedAt(address);
  const auto after = routines_.upper_bound(address);
  if (listed != nullptr || after == routines_.begin()) return listed;
  const CodeEvent& block = std::prev(after)->second;
  if (address - block.start >= block.code.size) return nullptr;
  const Code* original = listedAt(block.copyOf + address - block.start);
  return original != nullptr ? original : &block.code;
}

const Code* CodeMap::bytecodeOf(uint64_t object) {
  if (object % kObjectAlignment != 1) return nullptr;
  const auto next = entries_.lower_bound(object + kLeastBytecodeHeader);
  const bool isFound = next != entries_.end() && next->first - object < kMostBytecodeHeader;
  return isFound && next->second.code.isBytecode ? use(next->second) : nullptr;
}

}  // namespace framescope::stacks
