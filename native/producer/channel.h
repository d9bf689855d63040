#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "producer/ring.h"
#include "producer/series.h"
#include "session/timeline.h"
#include "sinks/live_sink.h"
#include "sinks/series_encoder.h"

namespace framescope::capture {

// Carries one thread's records to one capture. It outlives the thread until it has been drained.
class Channel {
 public:
  // A record that was never an open call.
  struct Entry {
    uint16_t parent = 0;
    Key key;
    uint64_t start = 0;
    uint64_t end = 0;
    std::array<double, kTimedFields> fields{};
  };

  Channel(uint32_t threadId, pid_t tid, size_t maxChunks = Ring::kMaxChunks)
      : ring_(maxChunks), threadId_(threadId), tid_(tid) {}

  // The recording thread's side.
  Ring& ring() { return ring_; }
  [[nodiscard]] uint32_t threadId() const { return threadId_; }
  Series& add(std::unique_ptr<Series> series);
  void put(Series& series, const Entry& entry);
  void close(uint64_t ticks) { closedAt_.store(ticks, std::memory_order_release); }

  // The capture's side. `freeze` fixes what `drain` takes, so that the capture can first write the
  // metadata that those records refer to.
  void freeze();
  [[nodiscard]] bool wasClosed() const { return wasClosedAt_ != kOpen; }

  // Feeds `bytes` with blocks and `live` with samples, unless null. Returns the number of records.
  uint64_t drain(const Timeline& timeline, std::string* bytes, Live* live);

  // Appends the metadata entries for tallies that have changed.
  void reportTallies(std::vector<std::string>& entries, bool isLast);
  [[nodiscard]] uint64_t dropped() const;

 private:
  static constexpr uint64_t kOpen = UINT64_MAX;

  struct Outlet {
    Series* series;
    SeriesEncoder encoder;
    uint64_t drained = 0;
    std::string reportedTally;
    Live::Feed feed;
    uint64_t unsampled = 0;
  };

  Ring ring_;
  uint32_t threadId_;
  pid_t tid_;
  std::atomic<uint64_t> closedAt_ = kOpen;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Series>> series_;

  std::vector<Outlet> outlets_;
  uint64_t frozenAt_ = 0;
  uint64_t wasClosedAt_ = kOpen;
};

}  // namespace framescope::capture
