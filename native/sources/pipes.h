#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "producer/intake.h"
#include "sources/source.h"

namespace framescope::sources {

// The stages of child processes. Their streams tell nothing while the event loop is busy, which is when it matters
// most. So the service thread samples the children themselves.
class PipeSource : public Source {
 public:
  explicit PipeSource(producer::Intake& intake) : intake_(intake) {}

  // Looks at the children if that is due. Returns how long until it is again, unless there are none.
  std::optional<uint64_t> look(uint64_t nowNs);
  void gather(const sinks::Round& round, const sinks::Sinks& sinks) override;

 private:
  struct Interval {
    os::PipedChild::State state;
    uint64_t startNs;
    uint64_t endNs;
  };
  struct Blocked {
    uint64_t ns = 0;
    uint64_t lastNs = 0;
  };
  struct Child {
    os::PipedChild pipes;
    std::map<int, Blocked> blocked{};  // NOLINT(readability-redundant-member-init): by the child's descriptor
    uint64_t seenAtNs = 0;
    bool hasEnded = false;

    void describe(const sinks::Sinks& sinks) const;
  };
  struct Stage {
    std::unique_ptr<producer::Series> series;
    std::optional<sinks::Feeds> feeds;
    std::vector<Child> children;
    uint64_t lookedAtNs = 0;
    uint64_t written = 0;
    std::vector<Interval> unwritten;

    void look(uint64_t nowNs);
  };

  producer::Intake& intake_;
  std::map<const producer::Scope*, Stage> stages_;
  uint64_t dueNs_ = 0;
};

}  // namespace framescope::sources
