#include "session/black_box.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "os/pages.h"
#include "sinks/json.h"

namespace framescope::session {

namespace {

// lib/protocol/black-box.ts has the same names.
constexpr std::string_view kBoxPrefix = "framescope-box-";
constexpr const char* kCheckpointName = "/checkpoint";
constexpr const char* kDraftName = "/checkpoint.draft";
constexpr const char* kRingExtension = ".ring";
constexpr const char* kOpenExtension = ".open";
constexpr const char* kEntriesExtension = ".entries";

constexpr size_t kFirstThreadBytes = size_t{2} << 20U;

os::File openFolder(const std::string& path) {
  return os::File(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

os::File createPrivately(const std::string& path) {
  return os::File(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
}

// Elsewhere, reserved space is no promise: a file system that copies on write needs more for each change.
void checkIsFit(const std::string& parent) {
  const os::File folder = openFolder(parent);
  struct statfs system{};
  if (!folder.isOpen() || fstatfs(folder.fd(), &system) != 0) throw std::runtime_error(os::describeErrno(errno));
  if (system.f_type != TMPFS_MAGIC && system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC)
    throw std::runtime_error("only tmpfs, ext4 and XFS can promise the space");
  if (!os::hasRoomToSpare(folder.fd(), kFirstThreadBytes)) throw std::runtime_error("it has too little room to spare");
}

}  // namespace

BlackBox::BlackBox(const std::string& parent, std::shared_ptr<sources::ThreadSource> threads)
    : threads_(std::move(threads)), folder_(parent + "/" + std::string(kBoxPrefix) + "XXXXXX") {
  checkIsFit(parent);
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error(os::describeErrno(errno));
  lock_ = openFolder(folder_);
  if (lock_.isOpen() && flock(lock_.fd(), LOCK_EX) == 0) return;
  const int error = errno;
  rmdir(folder_.c_str());
  throw std::runtime_error(os::describeErrno(error));
}

std::vector<std::string> BlackBox::findLeftovers(const std::string& parent) {
  std::vector<std::string> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(parent.c_str()), closedir);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (!std::string_view(entry->d_name).starts_with(kBoxPrefix)) continue;
    const os::File box(openat(dirfd(listing.get()), entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (fstat(box.fd(), &status) == 0 && status.st_uid == geteuid() && flock(box.fd(), LOCK_SH | LOCK_NB) == 0)
      found.push_back(parent + "/" + entry->d_name);
  }
  return found;
}

std::string BlackBox::pathOf(uint32_t channel, const char* extension) const {
  return folder_ + "/" + std::to_string(channel) + extension;
}

producer::ChannelFiles BlackBox::admit(producer::ThreadIdentity thread) {
  const std::scoped_lock lock(mutex_);
  const uint32_t channel = nextChannel_++;
  if (!lock_.isOpen()) return {.number = channel, .ring = "", .openTable = ""};
  channels_[channel] = thread.tid;
  for (const char* extension : {kEntriesExtension, kRingExtension, kOpenExtension})
    createPrivately(pathOf(channel, extension));
  noteThread(channel, thread.tid);
  return {.number = channel, .ring = pathOf(channel, kRingExtension), .openTable = pathOf(channel, kOpenExtension)};
}

void BlackBox::append(uint32_t channel, const std::string& line) const {
  const os::File file(open(pathOf(channel, kEntriesExtension).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  // The line begins with its newline, so one that a full disk cuts short spoils no other.
  if (file.isOpen()) os::writeAll(file.fd(), "\n" + line);
}

void BlackBox::noteThread(uint32_t channel, pid_t tid) const {
  append(channel, sinks::JsonObject().list("entries", {threads_->entryOf(tid)}).str());
}

void BlackBox::noteSeries(uint32_t channel, const producer::Series& series) {
  std::vector<std::string> entries{sinks::describeScope(*series.scope)};
  if (series.device != nullptr) entries.push_back(sinks::describeScope(*series.device));
  entries.push_back(sinks::describeSeries(series));
  append(channel, sinks::JsonObject()
                      .number("index", series.index)
                      .number("fields", series.fieldCount)
                      .list("entries", entries)
                      .str());
}

void BlackBox::noteRename(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [channel, itsTid] : channels_) {
    if (itsTid == tid) noteThread(channel, tid);
  }
}

int BlackBox::setCheckpoint(const std::string& checkpoint) {
  const std::string draft = folder_ + kDraftName;
  const os::File file = createPrivately(draft);
  if (!file.isOpen()) return errno;
  if (const int error = os::writeAll(file.fd(), checkpoint)) return error;
  return std::rename(draft.c_str(), (folder_ + kCheckpointName).c_str()) == 0 ? 0 : errno;
}

void BlackBox::withdrawCheckpoint() { unlink((folder_ + kCheckpointName).c_str()); }

void BlackBox::unlinkFiles(uint32_t channel) const {
  for (const char* extension : {kEntriesExtension, kRingExtension, kOpenExtension})
    unlink(pathOf(channel, extension).c_str());
}

void BlackBox::dismiss(uint32_t channel) {
  const std::scoped_lock lock(mutex_);
  if (channels_.erase(channel) > 0) unlinkFiles(channel);
}

void BlackBox::remove() {
  const std::scoped_lock lock(mutex_);
  if (!lock_.isOpen()) return;
  // The checkpoint goes first, since a reader trusts the rest for as long as that stands.
  for (const char* name : {kCheckpointName, kDraftName}) unlink((folder_ + name).c_str());
  for (const auto& [channel, tid] : std::exchange(channels_, {})) unlinkFiles(channel);
  rmdir(folder_.c_str());
  lock_ = os::File();
}

}  // namespace framescope::session
