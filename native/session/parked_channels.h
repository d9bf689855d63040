#pragma once

#include <list>
#include <unordered_map>
#include <utility>

#include "session/channel_drain.h"
#include "session/checkpoint.h"

namespace framescope::session {

// The channels of idle workers, which cost a round nothing until one of them wakes.
class ParkedChannels {
 public:
  using Drains = std::list<ChannelDrain>;

  // Takes those of `active` that are at rest, and tells `onParked` of each.
  template <typename OnParked>
  void takeFrom(Drains& active, const OnParked& onParked) {
    move(active, drains_, [](const ChannelDrain& drain) { return drain.isAtRest(); }, onParked);
  }

  // Gives back those that have woken, or else all.
  template <typename OnWoken>
  void giveTo(Drains& active, bool givesAll, const OnWoken& onWoken) {
    const uint64_t wakings = producer::LoopPoll::wakings();
    if (std::exchange(wakings_, wakings) == wakings && !givesAll) return;
    move(drains_, active, [&](const ChannelDrain& drain) { return givesAll || !drain.isAtRest(); }, onWoken);
  }

  // Call it for each thread whose CPU time has grown.
  void noteRun(pid_t tid) {
    if (const auto found = polls_.find(tid); found != polls_.end()) found->second->unpark();
  }

  // Their part of a checkpoint.
  const sinks::JsonObject& progress() {
    if (!std::exchange(hasChanged_, false)) return progress_;
    progress_ = {};
    for (const ChannelDrain& drain : drains_) Checkpoint::Drained::of(drain).addTo(progress_);
    return progress_;
  }

 private:
  template <typename IsChosen, typename OnMoved>
  void move(Drains& from, Drains& to, const IsChosen& isChosen, const OnMoved& onMoved) {
    for (auto next = from.begin(); next != from.end();) {
      const auto drain = next++;
      if (!isChosen(*drain)) continue;
      to.splice(to.end(), from, drain);
      const pid_t tid = drain->channel()->thread().tid;
      polls_.erase(tid);
      if (&to == &drains_) polls_[tid] = &drain->channel()->poll();
      hasChanged_ = true;
      onMoved(drain->channel());
    }
  }

  Drains drains_;
  std::unordered_map<pid_t, producer::LoopPoll*> polls_;  // theirs, by thread
  uint64_t wakings_ = 0;
  sinks::JsonObject progress_;
  bool hasChanged_ = false;
};

}  // namespace framescope::session
