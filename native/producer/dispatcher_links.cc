// The part of Dispatcher that says what belongs to which span: its code, its jobs, and its tasks in workers.
#include <algorithm>
#include <utility>

#include "os/clock.h"
#include "os/immortal.h"
#include "os/threads.h"
#include "producer/dispatcher.h"

namespace framescope::producer {

namespace {

// A span may send messages that are never answered.
constexpr size_t kMostSentTasks = 4096;

}  // namespace

void Dispatcher::setRunning(uint64_t span) {
  flow_.running = static_cast<double>(span);
  ++flow_.run;
}

void Dispatcher::leave(uint64_t span, uint32_t slot) {
  if (flow_.running == static_cast<double>(span)) flow_.running = Flow::kUnsaid;
  if (!sentTasks_.empty()) sentTasks_.erase(span);
  spans_.release(slot);
}

void Dispatcher::run(uint64_t span, uint64_t sinceRun) {
  const auto slot = spans_.find(span);
  inward([&](Recorder& recorder) { recorder.linker().run(slot, sinceRun); });
  setRunning(span);
}

void Dispatcher::endCallback() {
  if (flow_.running != 0) {
    inward([](Recorder& recorder) { recorder.linker().endCallback(); });
    flow_.running = flow_.isFollowed != 0 ? Flow::kUnsaid : 0;
  }
  if (flow_.isFollowed == 0) ++flow_.callback;
}

void Dispatcher::addWait(uint64_t span, const Linker::Wait& wait) {
  if (const auto slot = spans_.find(span)) addWait(*slot, wait, {}, nullptr);
}

void Dispatcher::addWait(uint32_t slot, Linker::Wait wait, const CallRefs& behind, const Task* answered) {
  for (size_t capture = 0; capture < kSlots; ++capture) {
    const std::optional<Trail>* inner = answered != nullptr ? &answered->trails[capture] : nullptr;
    wait.behind = behind[capture];
    wait.inner = inner != nullptr && inner->has_value() ? &inner->value() : nullptr;
    if (recorders_[capture]) recorders_[capture]->linker().addWait(slot, wait);
  }
}

CallRefs Dispatcher::callsIn(uint32_t slot) const {
  CallRefs calls;
  for (size_t capture = 0; capture < kSlots; ++capture) {
    if (recorders_[capture]) calls[capture] = recorders_[capture]->linker().callIn(slot);
  }
  return calls;
}

bool Dispatcher::claim(Job& job) {
  const auto span = static_cast<uint64_t>(std::max(flow_.running, 0.0));
  const auto slot = spans_.find(span);
  if (!slot) {
    // The sampler must know of every job among which a library's threads are shared.
    return std::ranges::any_of(recorders_,
                               [](const auto& recorder) { return recorder && recorder->intake()->showsOpenCalls(); });
  }
  give(job, span);
  const uint16_t scope = spans_.scope(*slot);
  if (!job.isTimed || !knows(scope)) return true;
  const Declaration& declaration = scopes_[scope]->declaration;
  job.library = declaration.library;
  // The scope's domain names the job, since the addon's own package may have a name that the user has never seen.
  if (job.library != nullptr && job.name == "node_api") job.name = declaration.domain;
  return true;
}

void Dispatcher::give(Job& job, uint64_t span) {
  const auto slot = spans_.find(span);
  if (!slot) return;
  job.owner = span;
  job.call = callsIn(*slot);
}

void Dispatcher::deliver(const Job& job) {
  const auto slot = spans_.find(job.owner);
  if (!slot) return;
  // Only a job that waited needs more text than its name.
  std::string text;
  if (!job.behindName.empty()) text.append(job.name).append(1, '\0').append(job.behindName);
  addWait(*slot,
          {.kind = LinkKind::kJob,
           .startNs = job.queuedNs,
           .begunNs = job.begunNs,
           .readyNs = job.endedNs,
           .tid = job.tid,
           .library = job.library,
           .text = text.empty() ? job.name : text,
           .precedesCallback = true},
          job.behind, nullptr);
  // Without hooks nobody else will say that the job's callback is the span's code.
  if (flow_.isFollowed == 0) run(job.owner, 0);
}

void Dispatcher::sendTask(uint64_t span, std::string key, bool keepsOrder, uint64_t queuedNs, uint64_t behind) {
  const auto task = std::make_shared<Task>();
  task->key = std::move(key);
  task->queuedNs = queuedNs;
  task->postedNs = os::monotonicNs();
  if (const auto ahead = spans_.find(behind)) task->sentBehind = callsIn(*ahead);
  if (const auto slot = spans_.find(span)) {
    task->sender = callsIn(*slot);
    const auto oldest = sentTasks_.lower_bound(span);
    if (sentTasks_.size() >= kMostSentTasks) sentTasks_.erase(oldest != sentTasks_.end() ? oldest : sentTasks_.begin());
    sentTasks_.emplace(span, task);
  }
  os::immortal<TaskLedger>().post(task, keepsOrder);
}

void Dispatcher::collectTask(uint64_t span, const std::string& key) {
  const auto slot = spans_.find(span);
  const auto [first, last] = sentTasks_.equal_range(span);
  const auto found = std::find_if(first, last, [&](const auto& sent) {
    return key.empty() ? sent.second->isAnswered.load() : sent.second->key == key;
  });
  if (!slot || found == last) return;
  const std::shared_ptr<Task> task = std::move(sentTasks_.extract(found).mapped());
  if (task->isAnswered) {
    const std::string text = task->startingNs != 0 ? '\0' + std::to_string(task->startingNs) : "";
    addWait(*slot,
            {.kind = LinkKind::kTask,
             .startNs = task->queuedNs,
             .begunNs = task->begunNs,
             .readyNs = task->answeredNs,
             .tid = task->tid,
             .text = text},
            task->behind, task.get());
  } else {
    // The task's worker has not loaded framescope, or has died.
    addWait(*slot, {.kind = LinkKind::kTask, .startNs = task->queuedNs, .begunNs = task->postedNs}, task->sentBehind,
            nullptr);
  }
}

uint64_t Dispatcher::receiveTask(const std::string& key, std::optional<uint64_t> threadStartNs) {
  refresh();
  const std::shared_ptr<Task> task = os::immortal<TaskLedger>().take(key);
  if (!task) return 0;
  const SpanSlots::Taken taken = spans_.take();
  spans_.scope(taken.slot) = 0;
  task->tid = os::currentTid();
  if (lastAnsweredNs_ > task->queuedNs) task->behind = lastSender_;
  inward([](Recorder& recorder) { recorder.linker().run(std::nullopt, 0); });
  task->begunNs = os::monotonicNs();
  if (threadStartNs) task->startingNs = counters::growth(std::max(task->queuedNs, *threadStartNs), task->begunNs);
  inward([&](Recorder& recorder) { recorder.startTask(taken.slot); });
  receivedTasks_[taken.handle] = task;
  setRunning(taken.handle);
  return taken.handle;
}

void Dispatcher::endTask(uint64_t task, bool isAnswered) {
  const auto received = receivedTasks_.extract(task);
  const auto slot = spans_.find(task);
  if (!received || !slot) return;
  Task& facts = *received.mapped();
  facts.answeredNs = lastAnsweredNs_ = os::monotonicNs();
  lastSender_ = facts.sender;
  for (size_t capture = 0; capture < kSlots; ++capture) {
    const Trail* trail =
        recorders_[capture] ? recorders_[capture]->linker().close(*slot, "", facts.answeredNs) : nullptr;
    if (trail != nullptr) facts.trails[capture] = *trail;
  }
  facts.isAnswered = isAnswered;
  leave(task, *slot);
}

}  // namespace framescope::producer
