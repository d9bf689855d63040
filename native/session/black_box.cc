#include "session/black_box.h"

#include <unistd.h>

#include <utility>
#include <vector>

#include "sinks/json.h"

namespace framescope::session {

producer::ChannelFiles BlackBox::admit(producer::ThreadIdentity thread) {
  const std::scoped_lock lock(mutex_);
  const uint32_t channel = nextChannel_++;
  const auto region = isRemoved_ ? nullptr : file_->takeRegion();
  if (!region) return {.number = channel, .ring = {}, .openTable = {}, .labelTable = {}};
  noteThread(channel, channels_[channel] = {.tid = thread.tid, .region = region});
  return {.number = channel,
          .ring = region->rangeAt(BoxFile::kRingAt),
          .openTable = region->rangeAt(BoxFile::kOpenTableAt),
          .labelTable = region->rangeAt(BoxFile::kLabelTableAt)};
}

void BlackBox::noteThread(uint32_t channel, const Admitted& admitted) {
  sinks::JsonObject line;
  line.number("channel", channel).list("entries", {threads_->entryOf(admitted.tid)});
  if (!admitted.region->addEntries(line.str())) lacksEntries_ = true;
}

void BlackBox::noteSeries(uint32_t channel, const producer::Series& series) {
  std::vector<std::string> entries{sinks::describeScope(*series.scope)};
  if (series.device != nullptr) entries.push_back(sinks::describeScope(*series.device));
  entries.push_back(sinks::describeSeries(series));
  sinks::JsonObject line;
  line.number("index", series.index).number("fields", series.fieldCount).list("entries", entries);
  const std::scoped_lock lock(mutex_);
  const auto admitted = channels_.find(channel);
  if (admitted != channels_.end() && !admitted->second.region->addEntries(line.str())) lacksEntries_ = true;
}

void BlackBox::noteRename(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [channel, admitted] : channels_) {
    if (admitted.tid == tid) noteThread(channel, admitted);
  }
}

void BlackBox::dismiss(uint32_t channel) {
  // Declared before the lock, so that no recording thread waits while the region is given back.
  decltype(channels_)::node_type dismissed;
  const std::scoped_lock lock(mutex_);
  dismissed = channels_.extract(channel);
  if (dismissed) dismissed.mapped().region->retire();
}

void BlackBox::remove() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(isRemoved_, true)) return;
  // A program that has dropped its rights cannot unlink the file. Without a checkpoint, readers ignore it.
  file_->withdrawCheckpoint();
  unlink(file_->path().c_str());
  channels_.clear();
}

}  // namespace framescope::session
