#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "producer/keeper.h"
#include "session/box_file.h"
#include "sources/threads.h"

namespace framescope::session {

// Holds what a capture has yet to write: each thread's ring, its open calls, and what is needed to read them. They are
// mapped from a file, which outlives a crash. lib/recording/black-box reads it.
class BlackBox : public producer::Keeper {
 public:
  // Makes a new file in `parent`. Throws std::runtime_error, which says why it could not.
  BlackBox(const std::string& parent, std::shared_ptr<sources::ThreadSource> threads)
      : threads_(std::move(threads)), file_(std::make_shared<BoxFile>(parent)) {}
  BlackBox(const BlackBox&) = delete;
  BlackBox& operator=(const BlackBox&) = delete;
  ~BlackBox() override { remove(); }

  BoxFile& file() { return *file_; }
  // Whether something that is needed to read a channel has found no room.
  [[nodiscard]] bool lacksEntries() const { return lacksEntries_; }

  producer::ChannelFiles admit(producer::ThreadIdentity thread) override;
  void noteSeries(uint32_t channel, const producer::Series& series) override;
  void noteRename(pid_t tid);

  // Frees a channel's room, once the last checkpoint says that all of it is in the recording.
  void dismiss(uint32_t channel);
  void remove();

 private:
  struct Admitted {
    pid_t tid;
    std::shared_ptr<BoxFile::Region> region;
  };

  void noteThread(uint32_t channel, const Admitted& admitted);

  std::shared_ptr<sources::ThreadSource> threads_;
  std::shared_ptr<BoxFile> file_;
  std::atomic<bool> lacksEntries_ = false;
  std::mutex mutex_;  // guards all below
  std::map<uint32_t, Admitted> channels_;
  uint32_t nextChannel_ = 0;
  bool isRemoved_ = false;
};

}  // namespace framescope::session
