#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "counters/plan.h"
#include "producer/series.h"

namespace framescope::sinks {

// Builds one JSON object for a recording's metadata.
class JsonObject {
 public:
  JsonObject& text(std::string_view key, std::string_view value);
  JsonObject& flag(std::string_view key, bool value) { return json(key, value ? "true" : "false"); }
  JsonObject& number(std::string_view key, std::integral auto value) { return json(key, std::to_string(value)); }
  JsonObject& list(std::string_view key, const std::vector<std::string>& encodedItems);
  JsonObject& json(std::string_view key, std::string_view encoded);

  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

std::string jsonText(std::string_view text);
std::string jsonList(const std::vector<std::string>& encodedItems);
// A call's key in decimal, which for one without a key is its index.
std::string keyText(producer::Key key, uint64_t index);

// These two are metadata entries.
std::string describeScope(const producer::Scope& scope);
std::string describeSeries(const producer::Series& series);
// The names of what a series sees, as lib/protocol/causes.ts has them.
std::string describeSight(const producer::Sight& sight);

// How each event is counted, as recordings and JavaScript take it.
std::string describeEvents(const std::vector<counters::EventStatus>& statuses);

}  // namespace framescope::sinks
