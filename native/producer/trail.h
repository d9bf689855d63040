#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "producer/link.h"

namespace framescope::producer {

// One span's links, in the order of their ends. The reader walks them backwards to find the critical path.
//
// It also keeps a coarse split, going forwards: each gap in the span's own code goes to whatever ended it. That is the
// same as the critical path unless things overlap, and it stands in wherever the links are not kept.
class Trail {
 public:
  // These let a trail fit into one of a ring's chunks.
  static constexpr size_t kMostLinks = 255;
  static constexpr size_t kMostTextBytes = 16384;

  void restart(uint64_t startNs);

  [[nodiscard]] uint64_t startNs() const { return startNs_; }
  // All of its time up to here is in the coarse split.
  [[nodiscard]] uint64_t splitUntilNs() const { return splitUntilNs_; }
  [[nodiscard]] const Causes& coarse() const { return coarse_; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const std::string& texts() const { return texts_; }
  [[nodiscard]] bool isFolded() const { return isFolded_; }
  // When the own code that covers this run ended.
  [[nodiscard]] uint64_t endOfRun(uint64_t run) const;

  // Each of the next three needs room. `inner` is the trail of the span or the task that a link stands for.
  [[nodiscard]] bool hasRoomFor(std::string_view text, const Trail* inner) const;
  void addOwnCode(const Link& code);
  // For what ended while its own code ran.
  void addWithinOwnCode(Link link, std::string_view text, const Trail* inner);
  void addWait(Link link, std::string_view text, const Trail* inner);

  // Makes room. From now on it has only a total for each name.
  void fold();
  // If it is folded, its links become those totals.
  void finish(uint64_t endNs);

 private:
  struct Total {
    LinkKind kind;
    uint16_t scope;
    std::string name;
    uint64_t ns;
  };

  void splitUntil(uint64_t untilNs, const Causes& causes);
  [[nodiscard]] Causes workOf(const Link& link, const Trail* inner) const;
  void append(Link link, std::string_view text, const Trail* inner);
  void push(Link link, std::string_view text);

  uint64_t startNs_ = 0;
  uint64_t splitUntilNs_ = 0;
  uint64_t nestedNs_ = 0;  // of the own code that is running: its time in nested calls
  Causes coarse_;
  Causes firstRun_;  // the causes of its first run, which is its parent's own code too
  std::vector<Link> links_;
  std::string texts_;
  std::vector<Total> totals_;
  bool isFolded_ = false;
};

}  // namespace framescope::producer
