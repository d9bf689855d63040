#include "session/box_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "os/pages.h"
#include "os/seccomp.h"
#include "sinks/block_file.h"

namespace framescope::session {

namespace {

constexpr std::string_view kBoxPrefix = "framescope-box-";
constexpr size_t kFirstThreadBytes = size_t{2} << 20U;
// A checkpoint of up to a thousand threads needs no more room than this, which is reserved.
constexpr off_t kReservedSlotBytes = off_t{64} * 1024;

bool survivesBoxCalls() { return os::seccomp::survives({SYS_flock, SYS_fallocate, SYS_fstatfs}); }

// Growing a file past this limit raises SIGXFSZ.
bool mayGrowTo(off_t size) {
  rlimit largest{};
  return getrlimit(RLIMIT_FSIZE, &largest) != 0 || std::cmp_less_equal(size, largest.rlim_cur);
}

// Only some file systems fit. One that copies on write needs more space for each change, even in reserved parts.
struct statfs checkIsFit(const std::string& parent) {
  if (!survivesBoxCalls()) throw std::runtime_error("a seccomp filter forbids flock, fallocate or fstatfs");
  const os::File folder(open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct statfs system{};
  if (!folder.isOpen() || fstatfs(folder.fd(), &system) != 0) throw std::runtime_error(os::describeErrno(errno));
  if (system.f_type != TMPFS_MAGIC && system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC)
    throw std::runtime_error("only tmpfs, ext4 and XFS can promise the space");
  if (!os::hasRoomToSpare(folder.fd(), kFirstThreadBytes)) throw std::runtime_error("it has too little room to spare");
  if (!mayGrowTo(BoxFile::kFirstRegionAt + BoxFile::kRegionBytes)) throw std::runtime_error("`ulimit -f` is too low");
  return system;
}

}  // namespace

BoxFile::BoxFile(const std::string& parent)
    : path_(parent + "/" + std::string(kBoxPrefix) + "XXXXXX"), isInMemory_(checkIsFit(parent).f_type == TMPFS_MAGIC) {
  file_ = os::File(mkostemp(path_.data(), O_CLOEXEC));
  if (!file_.isOpen()) throw std::runtime_error(os::describeErrno(errno));
  if (flock(file_.fd(), LOCK_EX) == 0 && os::allocate(file_.fd(), 0, kReservedSlotBytes) &&
      os::allocate(file_.fd(), kSlotBytes, kReservedSlotBytes))
    return;
  const int error = errno;
  unlink(path_.c_str());
  throw std::runtime_error(os::describeErrno(error));
}

std::vector<std::string> BoxFile::findLeftovers(const std::string& parent) {
  std::vector<std::string> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(parent.c_str()), closedir);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (!std::string_view(entry->d_name).starts_with(kBoxPrefix) || !survivesBoxCalls()) continue;
    const os::File box(openat(dirfd(listing.get()), entry->d_name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (fstat(box.fd(), &status) == 0 && status.st_uid == geteuid() && flock(box.fd(), LOCK_SH | LOCK_NB) == 0)
      found.push_back(parent + "/" + entry->d_name);
  }
  return found;
}

int BoxFile::writeAt(off_t offset, std::string_view bytes) const {
  const ssize_t written = pwrite(file_.fd(), bytes.data(), bytes.size(), offset);
  if (written < 0) return errno;
  return std::cmp_equal(written, bytes.size()) ? 0 : ENOSPC;
}

// The slots take turns, so a death in the middle of this write leaves the checkpoint before it whole.
int BoxFile::setCheckpoint(std::string_view json) {
  std::string block;
  sinks::appendBlock(block, sinks::BlockType::kMetadata, json);
  if (std::cmp_greater_equal(block.size(), kSlotBytes)) return EFBIG;
  if (const int error = writeAt(nextSlotAt_, block)) return error;
  nextSlotAt_ = kSlotBytes - nextSlotAt_;
  return 0;
}

void BoxFile::withdrawCheckpoint() const {
  // The older slot is wiped first, since it is valid only while the newer is being written.
  for (const off_t slotAt : {nextSlotAt_, kSlotBytes - nextSlotAt_})
    static_cast<void>(writeAt(slotAt, std::string(sinks::kBlockHeaderBytes, '\0')));
}

void BoxFile::noteExit() const {
  if (isInMemory_) static_cast<void>(writeAt(kExitFlagAt, "\1"));
}

std::shared_ptr<BoxFile::Region> BoxFile::takeRegion() {
  const std::scoped_lock lock(mutex_);
  if (freeRegions_.empty()) {
    if (!mayGrowTo(nextRegionAt_ + kRegionBytes)) return nullptr;
    freeRegions_.push_back(std::exchange(nextRegionAt_, nextRegionAt_ + kRegionBytes));
  }
  auto region = std::make_shared<Region>(shared_from_this(), freeRegions_.back());
  freeRegions_.pop_back();
  return region;
}

// A region is used again only if it reads as zeros.
BoxFile::Region::~Region() {
  if (fallocate(box_->file_.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset_, kRegionBytes) != 0) return;
  const std::scoped_lock lock(box_->mutex_);
  box_->freeRegions_.push_back(offset_);
}

os::FileRange BoxFile::Region::rangeAt(off_t offset) const {
  return {.file = {shared_from_this(), &box_->file_}, .offset = offset_ + offset};
}

bool BoxFile::Region::addEntries(const std::string& line) {
  // With a newline on each side, one that a full disk cuts short spoils no other.
  const std::string bytes = "\n" + line + "\n";
  const auto length = static_cast<off_t>(bytes.size());
  if (entriesBytes_ + length >= kOpenTableAt || box_->writeAt(offset_ + entriesBytes_, bytes) != 0) return false;
  entriesBytes_ += length;
  return true;
}

void BoxFile::Region::retire() const { static_cast<void>(box_->writeAt(offset_, std::string(1, '\0'))); }

}  // namespace framescope::session
