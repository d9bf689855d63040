#include "producer/intake.h"

#include <unistd.h>

#include <utility>

#include "os/threads.h"

namespace framescope::producer {

Intake::Intake(CounterChoice choice, std::optional<double> maxOverhead, ThreadNumbering numberThread)
    : counterPlan_(std::move(choice)), maxOverhead_(maxOverhead), numberThread_(std::move(numberThread)) {}

std::shared_ptr<Channel> Intake::openChannel(std::shared_ptr<LoopPoll> poll) {
  const pid_t tid = os::currentTid();
  const ThreadIdentity thread{.number = numberThread_(tid), .tid = tid};
  auto channel = std::make_shared<Channel>(thread, std::move(poll), keeper_ ? keeper_->admit(thread) : ChannelFiles());
  const std::scoped_lock lock(mutex_);
  return channels_.emplace_back(std::move(channel));
}

std::unique_ptr<Series> Intake::newSeries(const Scope& scope, RecordKind kind, ThreadIdentity thread) {
  auto series = std::make_unique<Series>();
  series->id = nextSeriesId_++;
  series->scope = &scope;
  series->kind = kind;
  series->thread = thread;
  return series;
}

std::unique_ptr<Series> Intake::processSeries(const Scope& scope, RecordKind kind) {
  return newSeries(scope, kind, {.number = numberThread_(getpid()), .tid = getpid()});
}

[[gnu::noinline]] Series& Intake::openSeries(Channel& channel, const Scope& scope, RecordKind kind,
                                             const counters::CounterSet* set, Sight sight, const Scope* device) {
  auto series = newSeries(scope, kind, channel.thread());
  series->device = device;
  series->sight = sight;
  series->fieldCount = series->hasCalls() ? scope.declaration.fieldCount : valuesOf(kind);
  if (set != nullptr) {
    series->events = set->statuses();
    series->eventCount = set->size();
    series->isProcessWide = set->threads() == counters::Threads::kProcess;
    series->keepsOrigins = series->isProcessWide || kind == RecordKind::kSpan;
  }
  series->recordWords = kRecordWords + series->fieldsOffset() + series->fieldCount;
  if (scope.declaration.isFrames) series->passes = counterPlan_.passOf(scope).passes;
  Series& added = channel.add(std::move(series));
  if (keeper_) keeper_->noteSeries(channel.number(), added);
  return added;
}

void Intake::warn(Warning warning) {
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(std::move(warning));
}

void Intake::describe(Note note) {
  const std::scoped_lock lock(mutex_);
  notes_.push_back(std::move(note));
}

void Intake::follow(const StagedChild& child) {
  const std::scoped_lock lock(mutex_);
  children_.push_back(child);
}

std::vector<StagedChild> Intake::takeChildren() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(children_, {});
}

std::vector<Note> Intake::takeNotes() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(notes_, {});
}

std::vector<std::shared_ptr<Channel>> Intake::takeChannels() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(channels_, {});
}

std::vector<Warning> Intake::takeWarnings() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(warnings_, {});
}

void Intake::noteSpawn(Spawn spawn) {
  const std::scoped_lock lock(mutex_);
  spawns_.push_back(spawn);
}

std::vector<Spawn> Intake::takeSpawns() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(spawns_, {});
}

}  // namespace framescope::producer
