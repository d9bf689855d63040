#include "session/capture.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "os/immortal.h"
#include "os/threads.h"
#include "sinks/block_file.h"
#include "sinks/json.h"
#include "sources/memory.h"

namespace framescope::capture {

namespace {

constexpr uint64_t kCensusGapNs = 90'000'000;
// Behind a stalled disk, readers stop collecting here, and the rings fill up as they would without them.
constexpr size_t kMaxUnwrittenBytes = size_t{64} << 20U;
constexpr uint64_t kThoroughGapNs = 1'000'000'000;

os::File createFile(const std::string& path) {
  if (path.empty()) return os::File();
  os::File file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.isOpen()) throw std::system_error(errno, std::generic_category());
  return file;
}

const char* kindName(SeriesKind kind) {
  constexpr std::array kNames{"sync", "async", "mark", "stage", "timed"};
  return kNames.at(static_cast<size_t>(kind));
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

Capture::Capture(CaptureOptions options, uint32_t number)
    : options_(std::move(options)),
      number_(number),
      file_(createFile(options_.path)),
      timeline_(ClockPair::take(clock_)),
      earlierChildrenNs_(os::childrenCpuNs()) {
  result_.path = options_.path;
  result_.wantsCsv = options_.wantsCsv;
  if (options_.history) live_.emplace(*options_.history);
  // The drain samples the process's memory, in the name of the main thread.
  memoryChannel_ = channels_.emplace_back(std::make_shared<Channel>(census_.idOf(getpid()), getpid(), 2));
  for (const Scope* gauge : options_.memoryGauges)
    memorySeries_.push_back(&openSeries(*memoryChannel_, *gauge, SeriesKind::kMark, nullptr));
  // A stage's thread may be stuck, and never learn of this capture. The report can then say so.
  for (size_t id = 1; const Scope* scope = os::immortal<ScopeRegistry>().find(id); ++id) {
    if (scope->declaration.role == Role::kStage) openSeries(*memoryChannel_, *scope, SeriesKind::kStage, nullptr);
  }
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
  auto channel = std::make_shared<Channel>(census_.idOf(os::currentTid()), os::currentTid());
  const std::scoped_lock lock(mutex_);
  return channels_.emplace_back(std::move(channel));
}

void Capture::describeOnce(const Scope& scope) {
  if (!describedScopes_.insert(scope.id).second) return;
  entries_.push_back(
      JsonObject().text("type", "scope").number("id", scope.id).json("declaration", scope.declaration.json).str());
}

[[gnu::noinline]] Series& Capture::openSeries(Channel& channel, const Scope& scope, SeriesKind kind,
                                              const perf::CounterSet* counters, const Scope* device) {
  const bool isProcessWide = counters != nullptr && counters->threads() == perf::Threads::kProcess;
  auto series = std::make_unique<Series>();
  series->scope = &scope;
  series->kind = kind;
  series->eventCount = counters != nullptr ? counters->size() : 0;
  series->device = device;
  if (kind == SeriesKind::kSync || kind == SeriesKind::kAsync) series->fieldCount = scope.declaration.fieldCount;
  if (kind == SeriesKind::kTimed) series->fieldCount = kTimedFields;
  if (counters != nullptr) {
    series->events = describeEvents(*counters);
    for (const perf::EventStatus& status : counters->statuses()) series->eventNames.push_back(status.name);
  }
  series->keepsOrigins = isProcessWide || (counters != nullptr && kind == SeriesKind::kAsync);
  series->recordWords = kRecordWords + series->fieldsOffset() + series->fieldCount;
  const size_t passes = scope.declaration.isFrames ? passOf(scope).passes : 1;

  const std::scoped_lock lock(mutex_);
  series->id = nextSeriesId_++;
  describeOnce(scope);
  if (device != nullptr) describeOnce(*device);
  entries_.push_back(JsonObject()
                         .text("type", "series")
                         .number("id", series->id)
                         .number("scope", scope.id)
                         .number("device", device != nullptr ? device->id : 0)
                         .number("thread", channel.threadId())
                         .text("kind", kindName(kind))
                         .text("threads", isProcessWide ? "process" : "self")
                         .flag("origins", series->keepsOrigins)
                         .number("passes", passes)
                         .json("events", series->events)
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
  const std::scoped_lock lock(collectMutex_);
  return result_;
}

uint64_t Capture::readLive(const std::function<void(const KeptMetric&)>& visit) {
  const std::scoped_lock lock(collectMutex_);
  if (unwritten_.size() < kMaxUnwrittenBytes) collect(Occasion::kReading);
  if (live_) std::ranges::for_each(live_->metrics(), visit);
  return timeline_.latestNs();
}

void Capture::flush(bool isLast) {
  std::unique_lock lock(collectMutex_);
  collect(isLast ? Occasion::kEnd : Occasion::kPeriod);
  const std::string bytes = std::exchange(unwritten_, {});
  const uint64_t records = std::exchange(unwrittenRecords_, 0);
  lock.unlock();
  const int error = file_.isOpen() ? writeAll(file_.fd(), bytes) : 0;
  if (error != 0) fail("cannot write " + options_.path + " (" + os::describeErrno(error) + ")");
  struct stat status{};
  if (file_.isOpen() && fstat(file_.fd(), &status) == 0 && status.st_nlink == 0) fail(options_.path + " was deleted");
  lock.lock();
  if (failed_) result_.dropped += records;
}

void Capture::sampleMemory() {
  const MemoryFigures figures = os::immortal<Memory>().measure(heapsVersion_);
  const uint64_t now = clock_.now();
  for (size_t index = 0; index < memorySeries_.size(); ++index) {
    const auto& figure = figures.at(index);
    if (!figure) continue;
    nvtx::sample(memorySeries_[index]->scope->counter, *figure);
    memoryChannel_->put(
        *memorySeries_[index],
        {.key = {.type = Key::Type::kDouble, .bits = std::bit_cast<uint64_t>(*figure)}, .start = now, .end = now});
  }
}

void Capture::collect(Occasion occasion) {
  if (!memoryChannel_) return;  // a reader came just after the end
  const bool isLast = occasion == Occasion::kEnd;
  if (isLast || timeline_.latestNs() >= memoryDueNs_) {
    memoryDueNs_ = timeline_.latestNs() + kCensusGapNs;
    sampleMemory();
  }
  std::unique_lock lock(mutex_);
  const auto channels = channels_;
  lock.unlock();
  // Whatever the frozen records refer to was announced before them, so it is in what we take next.
  for (const auto& channel : channels) channel->freeze();
  timeline_.advance(ClockPair::take(clock_));
  lock.lock();
  std::vector<std::string> entries = std::exchange(entries_, {});
  std::erase_if(channels_, [&](const auto& channel) { return isLast || channel->wasClosed(); });
  lock.unlock();

  const uint64_t nowNs = timeline_.latestNs();
  const bool isPeriod = occasion == Occasion::kPeriod;
  const bool thorough = isLast || (isPeriod && nowNs - thoroughAtNs_ >= kThoroughGapNs);
  if (thorough) thoroughAtNs_ = nowNs;
  if (thorough || !entries.empty() || (isPeriod && nowNs - censusAtNs_ >= kCensusGapNs)) {
    censusAtNs_ = nowNs;
    census_.update(entries, thorough);
  }

  appendMetadata(unwritten_, std::exchange(entries, {}));
  for (const auto& channel : channels) {
    unwrittenRecords_ +=
        channel->drain(timeline_, options_.path.empty() ? nullptr : &unwritten_, live_ ? &*live_ : nullptr);
    const bool isChannelsLast = isLast || channel->wasClosed();
    channel->reportTallies(entries, isChannelsLast);
    if (isChannelsLast) result_.dropped += channel->dropped();
  }
  if (const uint64_t childrenNs = isLast ? os::childrenCpuNs() : 0; childrenNs > earlierChildrenNs_)
    entries.push_back(JsonObject().text("type", "children").number("cpuNs", childrenNs - earlierChildrenNs_).str());
  appendMetadata(unwritten_, entries);
  if (!isLast) return;
  appendBlock(unwritten_, BlockType::kEnd, JsonObject().number("durationNs", nowNs).str());
  memoryChannel_.reset();
}

void Capture::fail(const std::string& cause) {
  failed_ = true;
  file_ = os::File();
  result_.failure = cause;
  // Straight to the descriptor, because the event loop may be blocked.
  writeAll(STDERR_FILENO, "framescope: warning: the capture has stopped: " + cause + ". The program goes on.\n");
}

}  // namespace framescope::capture
