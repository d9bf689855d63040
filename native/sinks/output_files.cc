#include "sinks/output_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace framescope::sinks {

namespace {

// Past the time that is kept, a part with late calls stays this long, and this many of them do.
constexpr uint64_t kLatePartNs = uint64_t{24} * 3600 * 1'000'000'000;
constexpr ptrdiff_t kMostLateParts = 64;

std::string cannotWrite(const std::string& path, int error) {
  return "cannot write " + path + " (" + os::describeErrno(error) + ")";
}

}  // namespace

OutputFiles::OutputFiles(std::string path, std::optional<Keeping> keeping, std::string_view firstBytes)
    : path_(std::move(path)), keeping_(keeping) {
  if (const int error = create(nextPath(), firstBytes)) throw std::system_error(error, std::generic_category());
}

// NAME.fscope has the parts NAME.000001.fscope and so on, as in lib/protocol/file-names.ts.
std::string OutputFiles::nextPath() const {
  if (!keeping_) return path_;
  constexpr size_t kDigits = 6;
  const std::string number = std::to_string(made_ + 1);
  return std::string(path_).insert(std::min(path_.rfind('.'), path_.size()),
                                   "." + std::string(kDigits - std::min(kDigits, number.size()), '0') + number);
}

int OutputFiles::create(const std::string& path, std::string_view firstBytes) {
  os::File file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, keeping_ ? 0600 : 0666));
  struct stat status{};
  if (!file.isOpen() || fstat(file.fd(), &status) != 0) return errno;
  if (const int error = os::writeAll(file.fd(), firstBytes)) {
    unlink(path.c_str());
    return error;
  }
  file_ = std::move(file);
  parts_.push_back({.path = path, .device = status.st_dev, .inode = status.st_ino, .bytes = firstBytes.size()});
  allBytes_ += firstBytes.size();
  ++made_;
  return 0;
}

std::string OutputFiles::append(std::string_view bytes, uint64_t nowNs) {
  if (keeping_) makeRoom(*keeping_, bytes.size(), nowNs);
  if (const int error = os::writeAll(file_.fd(), bytes)) return cannotWrite(currentPath(), error);
  parts_.back().bytes += bytes.size();
  allBytes_ += bytes.size();
  struct stat status{};
  return fstat(file_.fd(), &status) == 0 && status.st_nlink == 0 ? currentPath() + " was deleted" : "";
}

std::string OutputFiles::beginPart(std::string_view firstBytes, uint64_t nowNs, uint64_t lateNs) {
  if (keeping_) makeRoom(*keeping_, firstBytes.size(), nowNs);
  parts_.back().untilNs = nowNs;
  parts_.back().lateNs = lateNs;
  const std::string path = nextPath();
  const int error = create(path, firstBytes);
  return error != 0 ? cannotWrite(path, error) : "";
}

void OutputFiles::makeRoom(const Keeping& keeping, uint64_t comingBytes, uint64_t nowNs) {
  const auto isOlderThan = [nowNs](const Part& part, uint64_t ns) {
    return nowNs - std::min(nowNs, part.untilNs) > ns;
  };
  const auto isSpent = [&](const Part& part) {
    return isOlderThan(part, keeping.ns + (part.lateNs > 0 ? kLatePartNs : 0));
  };
  for (auto part = std::ranges::find_if(parts_, isSpent); part != parts_.end();
       part = std::ranges::find_if(parts_, isSpent))
    discard(part);
  while (parts_.size() > 1) {
    const auto recent = std::ranges::find_if(parts_, [&](const Part& part) { return !isOlderThan(part, keeping.ns); });
    if (allBytes_ + comingBytes <= keeping.bytes && recent - parts_.begin() <= kMostLateParts) return;
    // The recent past is what was promised, so late parts give way to it: first those that lost the least.
    wasCutShort_ |= recent == parts_.begin();
    discard(std::ranges::min_element(parts_.begin(), recent, {}, &Part::lateNs));
  }
}

void OutputFiles::discard(const Parts::iterator& part) {
  // Someone may have moved it away, and put a file of their own in its place.
  struct stat status{};
  if (lstat(part->path.c_str(), &status) == 0 && status.st_dev == part->device && status.st_ino == part->inode &&
      std::cmp_equal(status.st_size, part->bytes))
    unlink(part->path.c_str());
  allBytes_ -= part->bytes;
  parts_.erase(part);
}

std::vector<std::string> OutputFiles::paths() const {
  std::vector<std::string> paths;
  paths.reserve(parts_.size());
  for (const Part& part : parts_) paths.push_back(part.path);
  return paths;
}

}  // namespace framescope::sinks
