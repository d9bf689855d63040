#include "capture/capture.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "capture/block_file.h"
#include "capture/json.h"
#include "os/threads.h"

namespace framescope::capture {

namespace {

constexpr uint64_t kCensusGapNs = 90'000'000;
constexpr uint64_t kThoroughGapNs = 1'000'000'000;

os::File createFile(const std::string& path) {
  if (path.empty()) return os::File();
  os::File file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.isOpen()) throw std::system_error(errno, std::generic_category());
  return file;
}

const char* kindName(SeriesKind kind) {
  if (kind == SeriesKind::kMark) return "mark";
  return kind == SeriesKind::kSync ? "sync" : "async";
}

void appendMetadata(std::string& bytes, const std::vector<std::string>& entries) {
  if (!entries.empty()) appendBlock(bytes, BlockType::kMetadata, jsonList(entries));
}

}  // namespace

std::string describeEvents(const perf::CounterSet& counters) {
  std::vector<std::string> events;
  for (const perf::EventStatus& status : counters.statuses()) {
    JsonObject event;
    event.text("name", status.name).text("source", perf::sourceName(status.source));
    if (!status.reason.empty()) event.text("reason", status.reason);
    if (!status.approximate.empty()) event.text("approximate", status.approximate);
    if (status.userOnly) event.flag("userOnly", true);
    if (status.group >= 0) event.number("group", status.group);
    events.push_back(event.str());
  }
  return jsonList(events);
}

Capture::Capture(CaptureOptions options)
    : options_(std::move(options)), file_(createFile(options_.path)), timeline_(ClockPair::take(clock_)) {
  result_.path = options_.path;
  if (!file_.isOpen()) return;
  std::string bytes;
  appendFileHeader(bytes);
  appendMetadata(bytes, {JsonObject()
                             .text("type", "capture")
                             .text("monotonicStartNs", std::to_string(timeline_.originNs()))
                             .json("process", options_.process)
                             .str()});
  if (const int error = writeAll(file_.fd(), bytes)) {
    unlink(options_.path.c_str());
    throw std::system_error(error, std::generic_category());
  }
}

std::shared_ptr<Channel> Capture::openChannel() {
  auto channel = std::make_shared<Channel>(census_.idOf(os::currentTid()));
  const std::scoped_lock lock(mutex_);
  return channels_.emplace_back(std::move(channel));
}

Series& Capture::openSeries(Channel& channel, const Scope& scope, SeriesKind kind, const perf::CounterSet* counters) {
  const bool isProcessWide = counters != nullptr && counters->threads() == perf::Threads::kProcess;
  auto series = std::make_unique<Series>();
  series->scope = &scope;
  series->kind = kind;
  series->eventCount = counters != nullptr ? counters->size() : 0;
  series->fieldCount = kind == SeriesKind::kMark ? 0 : scope.declaration.fieldCount;
  series->keepsOrigins = isProcessWide || (counters != nullptr && kind == SeriesKind::kAsync);
  series->recordWords = kRecordWords + series->fieldsOffset() + series->fieldCount;
  const size_t passes = scope.declaration.isFrames ? passOf(scope).passes : 1;

  const std::scoped_lock lock(mutex_);
  series->id = nextSeriesId_++;
  if (describedScopes_.insert(scope.id).second) {
    entries_.push_back(
        JsonObject().text("type", "scope").number("id", scope.id).json("declaration", scope.declaration.json).str());
  }
  entries_.push_back(JsonObject()
                         .text("type", "series")
                         .number("id", series->id)
                         .number("scope", scope.id)
                         .number("thread", channel.threadId())
                         .text("kind", kindName(kind))
                         .text("threads", isProcessWide ? "process" : "self")
                         .flag("origins", series->keepsOrigins)
                         .number("passes", passes)
                         .json("events", counters != nullptr ? describeEvents(*counters) : "[]")
                         .str());
  return channel.add(std::move(series));
}

const perf::Pass& Capture::passOf(const Scope& scope) {
  const perf::EventList& all = options_.events ? *options_.events : scope.declaration.events;
  const std::scoped_lock lock(countersMutex_);
  const auto [entry, isNew] = passes_.try_emplace(all.signature(), perf::Pass{.list = all});
  if (isNew && options_.pass) entry->second = perf::selectPass(all, *options_.pass);
  return entry->second;
}

std::shared_ptr<perf::CounterSet> Capture::processCounters(const perf::EventList& events) {
  const std::scoped_lock lock(countersMutex_);
  auto& counters = processCounters_[events.signature()];
  if (!counters) counters = std::make_shared<perf::CounterSet>(events, perf::Threads::kProcess);
  return counters;
}

void Capture::warn(const std::string& code, const std::string& message) {
  const std::scoped_lock lock(mutex_);
  entries_.push_back(JsonObject().text("type", "warning").text("code", code).text("message", message).str());
}

CaptureResult Capture::finish() {
  flush(true);
  file_ = os::File();
  const std::scoped_lock lock(mutex_);
  channels_.clear();
  return result_;
}

void Capture::flush(bool isLast) {
  std::unique_lock lock(mutex_);
  const auto channels = channels_;
  lock.unlock();
  // Whatever the frozen records refer to was announced before them, so it is in what we take next.
  for (const auto& channel : channels) channel->freeze();
  timeline_.advance(ClockPair::take(clock_));
  lock.lock();
  std::vector<std::string> entries = std::exchange(entries_, {});
  std::erase_if(channels_, [](const auto& channel) { return channel->wasClosed(); });
  lock.unlock();

  const uint64_t nowNs = timeline_.latestNs();
  const bool thorough = isLast || nowNs - thoroughAtNs_ >= kThoroughGapNs;
  if (thorough) thoroughAtNs_ = nowNs;
  if (thorough || !entries.empty() || nowNs - censusAtNs_ >= kCensusGapNs) {
    censusAtNs_ = nowNs;
    census_.update(entries, thorough);
  }

  std::string bytes;
  appendMetadata(bytes, std::exchange(entries, {}));
  uint64_t records = 0;
  for (const auto& channel : channels) {
    records += channel->drain(timeline_, file_.isOpen() ? &bytes : nullptr);
    const bool isChannelsLast = isLast || channel->wasClosed();
    channel->reportTallies(entries, isChannelsLast);
    if (isChannelsLast) result_.dropped += channel->dropped();
  }
  appendMetadata(bytes, entries);
  if (isLast) appendBlock(bytes, BlockType::kEnd, JsonObject().number("durationNs", nowNs).str());
  write(bytes, records);
}

void Capture::write(const std::string& bytes, uint64_t records) {
  const int error = file_.isOpen() ? writeAll(file_.fd(), bytes) : 0;
  if (error != 0) fail("cannot write " + options_.path + " (" + os::describeErrno(error) + ")");
  if (failed_) result_.dropped += records;
}

void Capture::fail(const std::string& cause) {
  failed_ = true;
  file_ = os::File();
  result_.failure = cause;
  // Straight to the descriptor, because the event loop may be blocked.
  writeAll(STDERR_FILENO, "framescope: warning: the capture has stopped: " + cause +
                              ". The program goes on, and what was written can be read.\n");
}

}  // namespace framescope::capture
