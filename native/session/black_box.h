#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "os/file.h"
#include "producer/keeper.h"
#include "sources/threads.h"

namespace framescope::session {

// A folder that holds what a capture has yet to write: each thread's ring, and its open calls. They are mapped files,
// which outlive a crash. docs/file-format.md defines them, and lib/recording/black-box reads them.
class BlackBox : public producer::Keeper {
 public:
  // Makes a new folder in `parent`. Throws std::runtime_error, which says why it could not.
  BlackBox(const std::string& parent, std::shared_ptr<sources::ThreadSource> threads);
  BlackBox(const BlackBox&) = delete;
  BlackBox& operator=(const BlackBox&) = delete;
  ~BlackBox() override { remove(); }

  // This user's boxes in `parent` whose processes have died.
  static std::vector<std::string> findLeftovers(const std::string& parent);

  [[nodiscard]] const std::string& folder() const { return folder_; }

  producer::ChannelFiles admit(producer::ThreadIdentity thread) override;
  void noteSeries(uint32_t channel, const producer::Series& series) override;
  void noteRename(pid_t tid);

  // Says how far the recording has come, as JSON. Returns 0, or the errno that stopped it.
  int setCheckpoint(const std::string& checkpoint);
  // While the recording cannot be written, no checkpoint is true.
  void withdrawCheckpoint();
  // All of this channel is in the recording, as the last checkpoint says.
  void dismiss(uint32_t channel);
  void remove();

 private:
  [[nodiscard]] std::string pathOf(uint32_t channel, const char* extension) const;
  void append(uint32_t channel, const std::string& line) const;
  void noteThread(uint32_t channel, pid_t tid) const;
  void unlinkFiles(uint32_t channel) const;

  std::shared_ptr<sources::ThreadSource> threads_;
  std::string folder_;
  std::mutex mutex_;  // guards all below
  // The folder, locked. The kernel lets go of that lock when the process dies, in whichever container it ran.
  os::File lock_;
  std::map<uint32_t, pid_t> channels_;
  uint32_t nextChannel_ = 0;
};

}  // namespace framescope::session
