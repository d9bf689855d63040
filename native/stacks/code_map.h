#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace framescope::stacks {

// Some machine code or bytecode that V8 made.
struct Code {
  uint64_t size = 0;
  bool isBytecode = false;
  std::string name;  // as V8 gives it to perf: `JS:*decode /app/main.js:12:3`

  // False for V8's own routines, which may run without a frame.
  [[nodiscard]] bool isScript() const { return !name.starts_with("Builtin:") && !name.starts_with("BytecodeHandler:"); }
};

struct CodeEvent {
  uint64_t timeNs = 0;
  uint64_t start = 0;
  uint64_t movedTo = 0;  // 0 for new code
  // For a block of all V8's own routines: the one that it is a copy of, which may be itself.
  uint64_t copyOf = 0;
  Code code;
};

// Carries the news of all V8's threads to each sampler.
class CodeNews {
 public:
  using Inbox = std::vector<CodeEvent>;

  std::shared_ptr<Inbox> subscribe();
  // Changes with each new subscriber, who must be told of the code that exists. 0 while there is none.
  uint64_t audience();

  void post(CodeEvent event);
  Inbox take(Inbox& inbox);

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Inbox>> inboxes_;
  uint64_t subscriptions_ = 0;
};

// Where V8's code lies. The collector moves it, so the map is brought up to each sample's time, and no further.
class CodeMap {
 public:
  // V8 never says that code has died. Its entry goes when its memory is used again, or else past this many.
  static constexpr size_t kMostEntries = 1U << 17U;

  // Queues events, which must be later than all those queued before.
  void expect(std::vector<CodeEvent> events);
  void advanceTo(uint64_t timeNs);

  const Code* holding(uint64_t address);
  // `object` is a tagged pointer to a BytecodeArray, or any other word.
  const Code* bytecodeOf(uint64_t object);
  [[nodiscard]] size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    Code code;
    uint64_t usedAt = 0;
  };

  static constexpr unsigned kRegionBits = 18;

  void noteMachineCode(uint64_t start, uint64_t size);
  void forgetLeastUsed();
  void insert(uint64_t start, Code code);
  const Code* listedAt(uint64_t address);
  const Code* use(Entry& entry);

  std::map<uint64_t, Entry> entries_;
  std::map<uint64_t, CodeEvent> routines_;
  // Hashed: the regions that have ever held machine code. Most words on a stack point elsewhere, and need no search.
  std::bitset<1U << 16U> codeRegions_;
  std::deque<CodeEvent> expected_;
  uint64_t uses_ = 0;
};

}  // namespace framescope::stacks
