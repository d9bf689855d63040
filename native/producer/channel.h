#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "producer/keeper.h"
#include "producer/label_table.h"
#include "producer/loop_poll.h"
#include "producer/open_table.h"
#include "producer/ring.h"
#include "producer/series.h"

namespace framescope::producer {

// Carries one thread's records to one capture. It outlives the thread until it has been drained.
class Channel {
 public:
  static constexpr uint64_t kStillOpen = UINT64_MAX;

  // `poll` is null if the thread's event loop cannot be seen.
  Channel(ThreadIdentity thread, std::shared_ptr<LoopPoll> poll, const ChannelFiles& files)
      : ring_(Ring::kMaxChunks, files.ring),
        openTable_(files.openTable),
        labelTable_(files.labelTable),
        number_(files.number),
        thread_(thread),
        poll_(poll ? std::move(poll) : std::make_shared<LoopPoll>(-1)) {}

  [[nodiscard]] uint32_t number() const { return number_; }
  [[nodiscard]] bool isInFiles() const { return ring_.isInFile() && openTable_.isInFile(); }
  Ring& ring() { return ring_; }
  OpenTable& openTable() { return openTable_; }
  LabelTable& labelTable() { return labelTable_; }
  Tally& loopTurns() { return loopTurns_; }

  // The recording thread's side.
  [[nodiscard]] ThreadIdentity thread() const { return thread_; }
  Series& add(std::unique_ptr<Series> series);
  // For a record that was never an open call. `values` are as many as its series has.
  void put(Series& series, Record record, const void* values = nullptr);
  void close(uint64_t ticks) { closedAt_.store(ticks, std::memory_order_release); }

  // The drain's side.
  [[nodiscard]] uint64_t closedAt() const { return closedAt_.load(std::memory_order_acquire); }
  LoopPoll& poll() { return *poll_; }
  std::vector<Series*> seriesFrom(size_t firstIndex);

 private:
  Ring ring_;
  OpenTable openTable_;
  LabelTable labelTable_;
  uint32_t number_;
  ThreadIdentity thread_;
  std::shared_ptr<LoopPoll> poll_;
  Tally loopTurns_;
  std::atomic<uint64_t> closedAt_ = kStillOpen;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Series>> series_;
};

}  // namespace framescope::producer
