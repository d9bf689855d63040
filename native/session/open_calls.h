#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sinks/sink.h"

namespace framescope::session {

struct UnendedCall {
  const producer::Series* series;
  uint64_t index;
  uint64_t startNs;
  producer::Key key;
  std::string labels;
  bool holdsThread;  // it is synchronous, and its thread's event loop has not turned since
};

// Writes down the calls that are open for long, since they may never end. docs/file-format.md defines its blocks.
class OpenCallLog {
 public:
  // A call is listed from this age on.
  static constexpr uint64_t kLongNs = 250'000'000;

  // One thread's calls that can no longer end, because it has left or the capture is over.
  static void addLeft(const std::vector<UnendedCall>& calls, const sinks::Round& round, const sinks::Sinks& sinks);
  // One thread's long calls as of this round.
  void addOpen(const std::vector<UnendedCall>& calls);
  // `loopStuckNs` is for how long the main thread's event loop has not turned.
  void endRound(uint64_t loopStuckNs, const sinks::Round& round, const sinks::Sinks& sinks);

 private:
  std::string open_;
  std::string written_;
  bool wasStuck_ = false;
};

}  // namespace framescope::session
