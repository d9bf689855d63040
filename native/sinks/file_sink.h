#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sinks/block_file.h"
#include "sinks/credit.h"
#include "sinks/json.h"
#include "sinks/keep_rule.h"
#include "sinks/output_files.h"
#include "sinks/series_encoder.h"
#include "sinks/sink.h"

namespace framescope::sinks {

// Saves a capture as a .fscope file, or as the parts of a rolling one. A round only encodes; write() then goes to the
// disk.
class FileSink : public Sink {
 public:
  // `header` is the capture's entry. Creates the file, never replacing one. Throws std::system_error.
  FileSink(std::string path, JsonObject header, std::optional<Keeping> keeping);

  // Whether a round at this time should be the last of its part. After a failed write, a new part is tried each second.
  [[nodiscard]] bool isPartFull(uint64_t nowNs) const;

  std::unique_ptr<Feed> open(const producer::Series& series) override;
  void beginRound(const Round& round) override;
  void describe(const std::string& entry, const std::string& topic) override;
  void forget(const std::string& topic) override;
  void addBlock(BlockType type, std::string_view payload, const Round& round) override;
  void endRound(const Round& round) override;

  // The rest needs no round. It belongs to the one thread that drains or finishes the capture.
  // Writes what the last round ended with. Returns why that failed, or nothing.
  std::string write();
  OutputFiles& files() { return files_; }
  // Records that were encoded and could not be written.
  [[nodiscard]] uint64_t lostRecords() const { return lostRecords_; }

 private:
  class SeriesFeed;

  // What a round leaves for write().
  struct Ready {
    std::string bytes;
    std::string nextPart;  // its first bytes, if the round ended a part
    uint64_t nowNs = 0;
    uint64_t lateNs = 0;
    uint64_t records = 0;
  };

  std::string beginPart(uint64_t number, uint64_t fromNs);
  void describeOnce(const producer::Scope& scope);
  bool keepsLinks(KeepRule& rule, uint64_t elapsedNs) const;
  void appendEntries();
  void appendBatch();

  JsonObject header_;
  std::optional<Keeping> keeping_;
  BlockFile blocks_;
  std::set<uint16_t> describedScopes_;
  std::vector<std::string> entries_;
  Batch batch_;
  std::string tallies_;
  uint64_t encodedRecords_ = 0;
  std::map<uint16_t, KeepRule> linkRules_;  // by scope
  Credit linkCredit_;

  // By topic. In that order, a scope comes before the series that refer to it.
  std::map<std::string, std::string> lasting_;
  // The last news of a thread can come after its end, so a topic is dropped only after one more part.
  std::array<std::vector<std::string>, 2> forgotten_;
  uint64_t partFromNs_ = 0;
  uint64_t partsFirstBytes_ = 0;
  uint64_t lateNs_ = 0;

  OutputFiles files_;
  Ready ready_;
  uint64_t lostRecords_ = 0;
};

}  // namespace framescope::sinks
