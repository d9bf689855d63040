#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "session/channel_drain.h"
#include "sinks/json.h"
#include "sinks/output_files.h"

namespace framescope::session {

// How far a round came. Once its bytes are written, the rings may forget what it took from them.
struct Checkpoint {
  // It changes with the layout of a black box. lib/protocol/black-box.ts has the same.
  static constexpr uint32_t kLayout = 3;

  struct Drained {
    std::shared_ptr<producer::Channel> channel;
    uint64_t position;
    uint64_t turnedAfterNs;

    static Drained of(const ChannelDrain& drain) {
      return {.channel = drain.channel(), .position = drain.position(), .turnedAfterNs = drain.turnedAfterNs()};
    }
    void addTo(sinks::JsonObject& channels) const {
      channels.json(std::to_string(channel->number()),
                    sinks::JsonObject().number("position", position).number("turnedAfterNs", turnedAfterNs).str());
    }
  };

  uint64_t ticks = 0;
  uint64_t ns = 0;
  uint64_t nsPerTick = 0;
  uint64_t loopStuckNs = 0;
  std::vector<Drained> drained;
  sinks::JsonObject parked;     // channels that have not moved since an earlier checkpoint
  std::vector<uint32_t> spent;  // channels of which nothing is left

  [[nodiscard]] std::string describe(const sinks::OutputFiles& files) const {
    sinks::JsonObject channels = parked;
    for (const Drained& each : drained) each.addTo(channels);
    for (const uint32_t channel : spent) channels.json(std::to_string(channel), "null");
    return sinks::JsonObject()
        .number("layout", kLayout)
        .text("path", files.current().path)
        .number("part", files.currentNumber())
        .number("size", files.current().bytes)
        .text("ticks", std::to_string(ticks))
        .number("ns", ns)
        .number("nsPerTick", nsPerTick)
        .number("loopStuckNs", loopStuckNs)
        .json("channels", channels.str())
        .str();
  }
};

}  // namespace framescope::session
