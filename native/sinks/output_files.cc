#include "sinks/output_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "os/seccomp.h"

namespace framescope::sinks {

namespace {

// A part with late calls is kept this much longer than the others, but at most `kMostLateParts` of them are.
constexpr uint64_t kLatePartNs = uint64_t{24} * 3600 * 1'000'000'000;
constexpr ptrdiff_t kMostLateParts = 64;

std::string cannotWrite(const std::string& path, int error) {
  return "cannot write " + path + " (" + os::describeErrno(error) + ")";
}

}  // namespace

OutputFiles::OutputFiles(std::string path, const std::optional<Keeping>& keeping, std::string_view firstBytes)
    : path_(std::move(path)),
      isRolling_(keeping.has_value()),
      keptNs_(keeping ? keeping->ns : 0),
      limitBytes_(keeping ? keeping->bytes : 0),
      earlierStarts_(keeping ? keeping->earlierStarts : std::vector<EarlierStart>(), limitBytes_),
      number_(keeping ? 1 : 0) {
  // Makes room at once, since a program in a crash loop may not live to its first write.
  makeRoom(firstBytes.size(), 0);
  int error = createNext(number_);
  if (error == 0) error = switchToNext(firstBytes);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

// NAME.fscope has the parts NAME.000001.fscope and so on, as in lib/protocol/file-names.ts.
std::string OutputFiles::pathOfPart(uint64_t part) const {
  if (!isRolling_) return path_;
  constexpr size_t kDigits = 6;
  const std::string number = std::to_string(part);
  return std::string(path_).insert(std::min(path_.rfind('.'), path_.size()),
                                   "." + std::string(kDigits - std::min(kDigits, number.size()), '0') + number);
}

int OutputFiles::createNext(uint64_t number) {
  nextPath_ = pathOfPart(number);
  const int fd =
      ::open(nextPath_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, isRolling_ ? 0600 : 0666);
  if (fd < 0) return errno;
  next_ = os::File(fd);
  return 0;
}

int OutputFiles::switchToNext(std::string_view firstBytes) {
  struct stat status{};
  int error = os::writeAll(next_.fd(), firstBytes);
  if (error == 0 && fstat(next_.fd(), &status) != 0) error = errno;
  if (error != 0) {
    close();
    return error;
  }
  file_ = std::exchange(next_, os::File());
  parts_.push_back({.file = OwnFile::of(nextPath_, status)});
  allBytes_ += current().bytes;
  return 0;
}

int OutputFiles::startOver(std::string_view firstBytes) {
  const int error = ftruncate(file_.fd(), 0) == 0 ? os::writeAll(file_.fd(), firstBytes) : errno;
  allBytes_ += firstBytes.size() - std::exchange(parts_.back().file.bytes, firstBytes.size());
  if (error != 0) close();
  return error;
}

void OutputFiles::close() {
  file_ = os::File();
  isStartingOver_ = false;
  if (std::exchange(next_, os::File()).isOpen()) unlink(nextPath_.c_str());
}

bool OutputFiles::prepareNextPart(uint64_t nowNs) {
  const int error = createNext(nextNumber());
  if (error == EEXIST) ++skippedNumbers_;
  if (error == 0) return true;
  // If no next part can be made, the current one is emptied and begun again, so as not to outgrow the limit or stop.
  const uint64_t partBytes = limitBytes_ / kPartsInSize;
  if (isOpen()) makeRoom(partBytes, nowNs);
  const bool isFull = earlierStarts_.shrinkTo(UINT64_MAX) + allBytes_ + partBytes > limitBytes_;
  isStartingOver_ = isOpen() && isFull && current().bytes >= partBytes && os::seccomp::survives({SYS_ftruncate});
  if (isStartingOver_) whyStartedOver_ = cannotWrite(nextPath_, error);
  return isStartingOver_;
}

std::string OutputFiles::append(std::string_view bytes, uint64_t nowNs) {
  makeRoom(bytes.size(), nowNs);
  const int error = os::writeAll(file_.fd(), bytes);
  OwnFile& written = parts_.back().file;
  struct stat status{};
  const bool isKnown = fstat(file_.fd(), &status) == 0;
  const uint64_t size = error != 0 && isKnown ? static_cast<uint64_t>(status.st_size) : written.bytes + bytes.size();
  allBytes_ += size - std::exchange(written.bytes, size);
  parts_.back().untilNs = nowNs;
  if (error == 0 && (!isKnown || status.st_nlink > 0)) return "";
  close();
  return error != 0 ? cannotWrite(written.path, error) : written.path + " was deleted";
}

std::string OutputFiles::beginPart(std::string_view firstBytes, uint64_t nowNs, uint64_t lateNs) {
  const uint64_t number = nextNumber();
  makeRoom(firstBytes.size(), nowNs);
  if (isOpen() && !isStartingOver_) parts_.back().lateNs = lateNs;
  const std::string path = isStartingOver_ ? current().path : nextPath_;
  if (const int error = std::exchange(isStartingOver_, false) ? startOver(firstBytes) : switchToNext(firstBytes))
    return cannotWrite(path, error);
  number_ = number;
  skippedNumbers_ = 0;
  return "";
}

void OutputFiles::makeRoom(uint64_t comingBytes, uint64_t nowNs) {
  if (!isRolling_) return;
  const auto isOlderThan = [nowNs](const Part& part, uint64_t ns) {
    return nowNs - std::min(nowNs, part.untilNs) > ns;
  };
  const auto isSpent = [&](const Part& part) {
    return &part != &parts_.back() && isOlderThan(part, keptNs_ + (part.lateNs > 0 ? kLatePartNs : 0));
  };
  for (auto part = std::ranges::find_if(parts_, isSpent); part != parts_.end();
       part = std::ranges::find_if(parts_, isSpent))
    discard(part);
  const uint64_t earlierBytes = earlierStarts_.shrinkTo(limitBytes_ - std::min(limitBytes_, allBytes_ + comingBytes));
  while (parts_.size() > 1) {
    const auto recent =
        std::find_if(parts_.begin(), parts_.end() - 1, [&](const Part& part) { return !isOlderThan(part, keptNs_); });
    if (earlierBytes + allBytes_ + comingBytes <= limitBytes_ && recent - parts_.begin() <= kMostLateParts) return;
    // The recent past is what was promised, so old parts with late calls go first, the least late of them first.
    wasCutShort_ |= recent == parts_.begin();
    discard(std::ranges::min_element(parts_.begin(), recent, {}, &Part::lateNs));
  }
}

void OutputFiles::discard(const Parts::iterator& part) {
  if (part->file.remove()) allBytes_ -= part->file.bytes;
  parts_.erase(part);
}

std::vector<std::string> OutputFiles::paths() const {
  std::vector<std::string> paths;
  paths.reserve(parts_.size());
  for (const Part& part : parts_) paths.push_back(part.file.path);
  return paths;
}

}  // namespace framescope::sinks
