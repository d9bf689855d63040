#include "sources/threads.h"

#include "os/immortal.h"
#include "os/service_thread.h"
#include "os/thread_names.h"
#include "os/threads.h"
#include "sinks/json.h"

namespace framescope::capture {

namespace {

std::vector<pid_t> programThreads() {
  auto tids = os::listThreads().value_or(std::vector<pid_t>());
  std::erase(tids, os::ServiceThread::runningTid());
  return tids;
}

}  // namespace

Census::Census() {
  for (const pid_t tid : programThreads()) find(tid);
  for (const auto& name : os::immortal<os::ThreadNames>().living()) rename(name.tid, name.full);
  for (auto& [tid, thread] : threads_) thread.startCpuNs = thread.reportedCpuNs = thread.cpuNs;
}

Census::Thread& Census::find(pid_t tid) {
  const auto [entry, isNew] = threads_.try_emplace(tid);
  if (isNew) {
    entry->second.id = nextId_++;
    entry->second.name = os::readOsName(tid).value_or("");
    entry->second.cpuNs = os::threadCpuNs(tid).value_or(0);
  }
  return entry->second;
}

uint32_t Census::idOf(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  return find(tid).id;
}

void Census::rename(pid_t tid, const std::string& fullName) {
  const std::scoped_lock lock(mutex_);
  Thread& thread = find(tid);
  thread.name = fullName;
  thread.named = thread.hasNews = true;
}

void Census::noteLeaving(pid_t tid) {
  const std::scoped_lock lock(mutex_);
  Thread& thread = find(tid);
  thread.cpuNs = os::threadCpuNs(tid).value_or(thread.cpuNs);
  thread.leaving = true;
}

void Census::update(std::vector<std::string>& entries, bool thorough) {
  const auto tids = programThreads();
  const std::scoped_lock lock(mutex_);
  for (const pid_t tid : tids) find(tid);
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const pid_t tid = entry->first;
    Thread& thread = entry->second;
    const auto cpuNs = os::threadCpuNs(tid);
    thread.cpuNs = cpuNs.value_or(thread.cpuNs);
    // Threads that name themselves do so just after they start.
    if (++thread.sightings == 2 && !thread.named) {
      const std::string name = os::readOsName(tid).value_or(thread.name);
      thread.hasNews |= name != thread.name;
      thread.name = name;
    }
    if (!cpuNs || thread.hasNews || (thorough && thread.cpuNs != thread.reportedCpuNs)) {
      entries.push_back(describe(tid, thread, !cpuNs));
      thread.hasNews = false;
      thread.reportedCpuNs = thread.cpuNs;
    }
    entry = cpuNs ? std::next(entry) : threads_.erase(entry);
  }
}

std::string Census::describe(pid_t tid, const Thread& thread, bool ended) {
  return JsonObject()
      .text("type", "thread")
      .number("id", thread.id)
      .number("tid", tid)
      .text("name", thread.name)
      .flag("named", thread.named)
      .number("cpuNs", thread.cpuNs - thread.startCpuNs)
      .flag("endedUnseen", ended && !thread.leaving)
      .str();
}

}  // namespace framescope::capture
