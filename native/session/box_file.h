#pragma once

#include <sys/types.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"
#include "producer/keeper.h"
#include "producer/label_table.h"
#include "producer/open_table.h"
#include "producer/ring.h"

namespace framescope::session {

// The file of a black box: two slots for checkpoints, and then a region for each channel. It is sparse, and takes only
// the room that is in use. docs/file-format.md defines it.
//
// All goes through one descriptor, so it goes on working when the program drops its rights or runs out of descriptors.
class BoxFile : public std::enable_shared_from_this<BoxFile> {
 public:
  // lib/protocol/black-box.ts has the same.
  static constexpr off_t kSlotBytes = off_t{1} << 20U;
  static constexpr off_t kExitFlagAt = (2 * kSlotBytes) - 1;
  static constexpr off_t kFirstRegionAt = 2 * kSlotBytes;
  // These three are from a region's start, where its entries lie.
  static constexpr off_t kOpenTableAt = off_t{8} << 20U;
  static constexpr off_t kLabelTableAt = kOpenTableAt + producer::OpenTable::kBytes;
  static constexpr off_t kRingAt = kLabelTableAt + producer::LabelTable::kBytes;
  static constexpr off_t kRegionBytes = kRingAt + producer::Ring::bytesWithHead(producer::Ring::kMaxChunks);

  // Its room is given back when the last holder lets go, so never while it is mapped.
  class Region : public std::enable_shared_from_this<Region> {
   public:
    Region(std::shared_ptr<BoxFile> box, off_t offset) : box_(std::move(box)), offset_(offset) {}
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    ~Region();

    [[nodiscard]] os::FileRange rangeAt(off_t offset) const;
    // False if there was no room. One thread at a time may call these two.
    bool addEntries(const std::string& line);
    // Makes readers skip this region from now on.
    void retire() const;

   private:
    std::shared_ptr<BoxFile> box_;
    off_t offset_;
    off_t entriesBytes_ = 0;
  };

  // Makes a new file in `parent`, and locks it. Throws std::runtime_error, which says why it could not.
  explicit BoxFile(const std::string& parent);

  // This user's boxes in `parent` whose processes have died.
  static std::vector<std::string> findLeftovers(const std::string& parent);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Null if the file may not grow that far.
  std::shared_ptr<Region> takeRegion();
  // For any thread. It never waits for a disk.
  void noteExit() const;

  // These two belong to the one thread that drains. The first returns 0, or the errno that stopped it.
  int setCheckpoint(std::string_view json);
  void withdrawCheckpoint() const;

 private:
  [[nodiscard]] int writeAt(off_t offset, std::string_view bytes) const;

  std::string path_;
  // The kernel lets go of its lock when the process dies, in whichever container it ran.
  os::File file_;
  bool isInMemory_ = false;
  off_t nextSlotAt_ = 0;

  std::mutex mutex_;  // guards all below
  std::vector<off_t> freeRegions_;
  off_t nextRegionAt_ = kFirstRegionAt;
};

}  // namespace framescope::session
