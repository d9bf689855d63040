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
  if (const int error = create(pathOfPart(1), firstBytes)) throw std::system_error(error, std::generic_category());
}

// NAME.fscope has the parts NAME.000001.fscope and so on, as in lib/protocol/file-names.ts.
std::string OutputFiles::pathOfPart(uint64_t part) const {
  if (!keeping_) return path_;
  constexpr size_t kDigits = 6;
  const std::string number = std::to_string(part);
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
  return 0;
}

std::string OutputFiles::append(std::string_view bytes, uint64_t nowNs) {
  if (keeping_) makeRoom(*keeping_, bytes.size(), nowNs);
  const int error = os::writeAll(file_.fd(), bytes);
  Part& part = parts_.back();
  struct stat status{};
  const bool isKnown = fstat(file_.fd(), &status) == 0;
  const uint64_t size = error != 0 && isKnown ? static_cast<uint64_t>(status.st_size) : part.bytes + bytes.size();
  allBytes_ += size - std::exchange(part.bytes, size);
  part.untilNs = nowNs;
  if (error == 0 && (!isKnown || status.st_nlink > 0)) return "";
  close();
  return error != 0 ? cannotWrite(part.path, error) : part.path + " was deleted";
}

std::string OutputFiles::beginPart(uint64_t number, std::string_view firstBytes, uint64_t nowNs, uint64_t lateNs) {
  if (keeping_) makeRoom(*keeping_, firstBytes.size(), nowNs);
  if (isOpen()) parts_.back().lateNs = lateNs;
  close();
  const std::string path = pathOfPart(number);
  const int error = create(path, firstBytes);
  return error != 0 ? cannotWrite(path, error) : "";
}

void OutputFiles::makeRoom(const Keeping& keeping, uint64_t comingBytes, uint64_t nowNs) {
  const auto isOlderThan = [nowNs](const Part& part, uint64_t ns) {
    return nowNs - std::min(nowNs, part.untilNs) > ns;
  };
  const auto isSpent = [&](const Part& part) {
    return &part != &parts_.back() && isOlderThan(part, keeping.ns + (part.lateNs > 0 ? kLatePartNs : 0));
  };
  for (auto part = std::ranges::find_if(parts_, isSpent); part != parts_.end();
       part = std::ranges::find_if(parts_, isSpent))
    discard(part);
  while (parts_.size() > 1) {
    const auto recent = std::find_if(parts_.begin(), parts_.end() - 1,
                                     [&](const Part& part) { return !isOlderThan(part, keeping.ns); });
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
