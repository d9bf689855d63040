#include "sinks/file_sink.h"

#include <algorithm>
#include <utility>

#include "sinks/tally_encoder.h"

namespace framescope::sinks {

namespace {

// A cut-off file loses its last block, so blocks stay small.
constexpr size_t kBatchBytes = size_t{64} * 1024;
constexpr uint64_t kShortestPartNs = 250'000'000;
constexpr uint64_t kRetryGapNs = 1'000'000'000;

std::string seriesTopic(uint32_t id) { return "series " + std::to_string(id); }

std::string afterTime(uint64_t timeNs, std::string_view rest) {
  std::string payload;
  appendVarints(payload, {timeNs});
  return payload.append(rest);
}

}  // namespace

class FileSink::SeriesFeed : public Feed {
 public:
  SeriesFeed(FileSink& sink, const producer::Series& series)
      : sink_(sink),
        scope_(*series.scope),
        id_(series.id),
        budgetNs_(series.scope->declaration.budgetNs.value_or(UINT64_MAX)),
        records_(series),
        tallies_(series) {}

  void add(const PlacedRecord& placed) override {
    if (placed.trailer != nullptr && placed.trailer->linkCount > 0) {
      addLinked(placed);
    } else {
      records_.add(placed, false);
    }
    ++recorded_;
    if (placed.elapsedNs > budgetNs_) sink_.lateNs_ += placed.elapsedNs - budgetNs_;
    if (records_.size() >= kBatchBytes) flushRecords();
  }

  void endRound(const Round& round, bool isFeedsLast) override {
    // A reader that polls often must not cut the records into many small parcels.
    if (round.occasion == Round::Occasion::kReading && !isFeedsLast) return;
    flushRecords();
    tallies_.appendGrowth(sink_.tallies_, recorded_, round.isThorough, isFeedsLast);
    if (isFeedsLast) sink_.forget(seriesTopic(id_));
  }

 private:
  void addLinked(const PlacedRecord& placed) {
    KeepRule& rule = sink_.linkRules_.try_emplace(scope_.id, scope_.declaration.budgetNs).first->second;
    const bool keepsLinks = sink_.keepsLinks(rule, placed.elapsedNs);
    const size_t before = records_.size();
    records_.add(placed, keepsLinks);
    if (keepsLinks) sink_.linkCredit_.spend(records_.size() - before);
  }

  void flushRecords() {
    records_.flush(sink_.batch_);
    if (sink_.batch_.parcels.size() >= kBatchBytes) sink_.appendBatch();
  }

  FileSink& sink_;
  const producer::Scope& scope_;
  uint32_t id_;
  uint64_t budgetNs_;
  SeriesEncoder records_;
  TallyEncoder tallies_;
  uint64_t recorded_ = 0;
};

FileSink::FileSink(std::string path, JsonObject header, std::optional<Keeping> keeping)
    : header_(std::move(header)), keeping_(std::move(keeping)), files_(std::move(path), keeping_, beginPart(1, 0)) {}

std::string FileSink::beginPart(uint64_t number, uint64_t fromNs) {
  JsonObject header = header_;
  if (keeping_) header.json("part", JsonObject().number("number", number).number("fromNs", fromNs).str());
  blocks_ = BlockFile();
  blocks_.appendMetadata(jsonList({header.str()}));
  for (const std::string& topic : forgotten_.front()) lasting_.erase(topic);
  forgotten_.front() = std::exchange(forgotten_.back(), {});
  for (const auto& [topic, entry] : lasting_) entries_.push_back(entry);
  appendEntries();
  partFromNs_ = fromNs;
  partsFirstBytes_ = blocks_.offset();
  return blocks_.take();
}

bool FileSink::isPartFull(uint64_t nowNs) const {
  if (!keeping_) return false;
  const uint64_t longestNs = files_.isOpen() ? std::max(keeping_->ns / kPartsInTime, kShortestPartNs) : kRetryGapNs;
  return nowNs - partFromNs_ >= longestNs || blocks_.offset() - partsFirstBytes_ >= keeping_->bytes / kPartsInSize;
}

std::unique_ptr<Feed> FileSink::open(const producer::Series& series) {
  describeOnce(*series.scope);
  if (series.device != nullptr) describeOnce(*series.device);
  describe(describeSeries(series), seriesTopic(series.id));
  return std::make_unique<SeriesFeed>(*this, series);
}

void FileSink::beginRound(const Round& round) {
  batch_.timeNs = round.nowNs;
  linkCredit_.advanceTo(round.nowNs);
  for (auto& [scope, rule] : linkRules_) rule.refresh();
}

// Ordinary calls may use only the top eighth of the credit. That covers a short run, and shows what is usual.
bool FileSink::keepsLinks(KeepRule& rule, uint64_t elapsedNs) const {
  constexpr double kReservedBytes = 0.875 * Credit::kMostBytes;
  rule.add(elapsedNs);
  return rule.joinsLongest(elapsedNs) || linkCredit_.bytes() > (rule.isUnusual(elapsedNs) ? 0 : kReservedBytes);
}

void FileSink::describeOnce(const producer::Scope& scope) {
  if (!describedScopes_.insert(scope.id).second) return;
  describe(describeScope(scope), "scope " + std::to_string(scope.id));
}

void FileSink::describe(const std::string& entry, const std::string& topic) {
  entries_.push_back(entry);
  if (keeping_ && !topic.empty()) lasting_[topic] = entry;
}

void FileSink::forget(const std::string& topic) {
  if (keeping_) forgotten_.back().push_back(topic);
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
  batch_.timeNs = batch.timeNs;
  blocks_.append(BlockType::kBatch, afterTime(batch.timeNs, batch.parcels), batch.times);
  encodedRecords_ += batch.records;
}

void FileSink::endRound(const Round& round) {
  appendBatch();
  if (round.occasion == Round::Occasion::kReading) return;
  if (!tallies_.empty()) addBlock(BlockType::kTallies, std::exchange(tallies_, {}), round);
  if (round.isLast() || round.endsPart) {
    JsonObject end;
    end.number("durationNs", round.nowNs);
    if (round.endsPart) end.flag("continues", true);
    blocks_.append(BlockType::kEnd, end.str(), {});
  }
  ready_ = {
      .bytes = blocks_.take(), .nextPart = "", .nowNs = round.nowNs, .records = std::exchange(encodedRecords_, 0)};
  if (!round.endsPart) return;
  ready_.lateNs = std::exchange(lateNs_, 0);
  ready_.nextPart = beginPart(files_.nextNumber(), round.nowNs);
}

std::string FileSink::write() {
  const Ready ready = std::exchange(ready_, {});
  std::string failure = files_.isOpen() ? files_.append(ready.bytes, ready.nowNs) : "";
  if (!files_.isOpen()) lostRecords_ += ready.records;
  if (!failure.empty() || ready.nextPart.empty()) return failure;
  return files_.beginPart(ready.nextPart, ready.nowNs, ready.lateNs);
}

}  // namespace framescope::sinks
