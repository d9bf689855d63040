#include "sinks/file_sink.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "sinks/json.h"
#include "sinks/tally_encoder.h"

namespace framescope::sinks {

namespace {

// A cut-off file loses its last block, so blocks stay small.
constexpr size_t kBatchBytes = size_t{64} * 1024;
constexpr size_t kMaxUnwrittenBytes = size_t{64} << 20U;

std::string describeSeries(const producer::Series& series) {
  constexpr std::array kKindNames{"sync", "async", "mark", "stage", "timed"};
  return JsonObject()
      .text("type", "series")
      .number("id", series.id)
      .number("scope", series.scope->id)
      .number("device", series.device != nullptr ? series.device->id : 0)
      .number("thread", series.thread.number)
      .text("kind", kKindNames.at(static_cast<size_t>(series.kind)))
      .text("threads", series.isProcessWide ? "process" : "self")
      .flag("origins", series.keepsOrigins)
      .number("passes", series.passes)
      .json("events", describeEvents(series.events))
      .json("sees", describeSight(series.sight))
      .str();
}

std::string afterTime(uint64_t timeNs, std::string_view rest) {
  std::string payload;
  appendVarints(payload, {timeNs});
  return payload.append(rest);
}

}  // namespace

class FileSink::SeriesFeed : public Feed {
 public:
  SeriesFeed(FileSink& sink, const producer::Series& series) : sink_(sink), records_(series), tallies_(series) {}

  void add(const PlacedRecord& placed) override {
    records_.add(placed);
    ++recorded_;
    if (records_.size() >= kBatchBytes) flushRecords();
  }

  void endRound(const Round& round, bool isFeedsLast) override {
    // A reader that polls often must not cut the records into many small parcels.
    if (round.occasion == Round::Occasion::kReading && !isFeedsLast) return;
    flushRecords();
    tallies_.appendGrowth(sink_.tallies_, recorded_, round.isThorough, isFeedsLast);
  }

 private:
  void flushRecords() {
    records_.flush(sink_.batch_);
    if (sink_.batch_.parcels.size() >= kBatchBytes) sink_.appendBatch();
  }

  FileSink& sink_;
  SeriesEncoder records_;
  TallyEncoder tallies_;
  uint64_t recorded_ = 0;
};

FileSink::FileSink(std::string path, uint64_t originNs, const std::string& process)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_.isOpen()) throw std::system_error(errno, std::generic_category());
  blocks_.appendMetadata(jsonList({JsonObject()
                                       .text("type", "capture")
                                       .text("monotonicStartNs", std::to_string(originNs))
                                       .json("process", process)
                                       .str()}));
  if (const int error = os::writeAll(file_.fd(), blocks_.take())) {
    unlink(path_.c_str());
    throw std::system_error(error, std::generic_category());
  }
}

std::unique_ptr<Feed> FileSink::open(const producer::Series& series) {
  describeOnce(*series.scope);
  if (series.device != nullptr) describeOnce(*series.device);
  describe(describeSeries(series));
  return std::make_unique<SeriesFeed>(*this, series);
}

void FileSink::describeOnce(const producer::Scope& scope) {
  if (!describedScopes_.insert(scope.id).second) return;
  describe(JsonObject().text("type", "scope").number("id", scope.id).json("declaration", scope.declaration.json).str());
}

void FileSink::addBlock(BlockType type, std::string_view payload, const Round& round) {
  appendEntries();
  blocks_.append(type, afterTime(round.nowNs, payload), {.firstNs = round.nowNs, .lastNs = round.nowNs});
}

void FileSink::appendEntries() {
  if (!entries_.empty()) blocks_.appendMetadata(jsonList(std::exchange(entries_, {})));
}

void FileSink::appendBatch() {
  appendEntries();
  if (batch_.parcels.empty()) return;
  const Batch batch = std::exchange(batch_, {});
  blocks_.append(BlockType::kBatch, afterTime(batch.timeNs, batch.parcels), batch.times);
  encodedRecords_ += batch.records;
}

void FileSink::endRound(const Round& round) {
  if (round.occasion == Round::Occasion::kReading) return;
  appendBatch();
  if (!tallies_.empty()) addBlock(BlockType::kTallies, std::exchange(tallies_, {}), round);
  if (round.isLast()) blocks_.append(BlockType::kEnd, JsonObject().number("durationNs", round.nowNs).str(), {});
  ready_ = blocks_.take();
  readyRecords_ = std::exchange(encodedRecords_, 0);
}

bool FileSink::isFarBehind() const { return blocks_.untakenBytes() >= kMaxUnwrittenBytes; }

std::string FileSink::write() {
  const std::string bytes = std::exchange(ready_, {});
  std::string failure;
  if (file_.isOpen()) {
    struct stat status{};
    if (const int error = os::writeAll(file_.fd(), bytes)) {
      failure = "cannot write " + path_ + " (" + os::describeErrno(error) + ")";
    } else if (fstat(file_.fd(), &status) == 0 && status.st_nlink == 0) {
      failure = path_ + " was deleted";
    }
  }
  if (!file_.isOpen() || !failure.empty()) lostRecords_ += readyRecords_;
  return failure;
}

}  // namespace framescope::sinks
