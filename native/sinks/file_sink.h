#pragma once

#include <set>
#include <string>
#include <vector>

#include "os/file.h"
#include "sinks/block_file.h"
#include "sinks/series_encoder.h"
#include "sinks/sink.h"

namespace framescope::sinks {

// Saves a capture as a .fscope file. A round only encodes; write() then goes to the disk.
class FileSink : public Sink {
 public:
  // Creates the file, never replacing one. `process` is JSON. Throws std::system_error.
  FileSink(std::string path, uint64_t originNs, const std::string& process);

  std::unique_ptr<Feed> open(const producer::Series& series) override;
  void describe(const std::string& entry) override { entries_.push_back(entry); }
  void addBlock(BlockType type, std::string_view payload, const Round& round) override;
  void endRound(const Round& round) override;

  // Whether a stalled disk has left so much unwritten that readers should start no more rounds.
  [[nodiscard]] bool isFarBehind() const;

  // These three need no round. They belong to the one thread that drains or finishes the capture.
  // Writes what the last round ended with. Returns why that failed, or nothing.
  std::string write();
  void close() { file_ = os::File(); }
  // Records that were encoded and could not be written.
  [[nodiscard]] uint64_t lostRecords() const { return lostRecords_; }

 private:
  class SeriesFeed;

  void describeOnce(const producer::Scope& scope);
  void appendEntries();
  void appendBatch();

  std::string path_;
  os::File file_;
  BlockFile blocks_;
  std::set<uint16_t> describedScopes_;
  std::vector<std::string> entries_;
  Batch batch_;
  std::string tallies_;
  uint64_t encodedRecords_ = 0;

  std::string ready_;
  uint64_t readyRecords_ = 0;
  uint64_t lostRecords_ = 0;
};

}  // namespace framescope::sinks
