#include "sinks/json.h"

#include <array>
#include <bit>
#include <cstdio>

namespace framescope::sinks {

std::string jsonText(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || letter == '"' || letter == '\\') {
      quoted += "\\u00";
      quoted += kHex[byte >> 4U];
      quoted += kHex[byte & 0xFU];
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

JsonObject& JsonObject::text(std::string_view key, std::string_view value) { return json(key, jsonText(value)); }

JsonObject& JsonObject::list(std::string_view key, const std::vector<std::string>& encodedItems) {
  return json(key, jsonList(encodedItems));
}

JsonObject& JsonObject::json(std::string_view key, std::string_view encoded) {
  if (!members_.empty()) members_ += ',';
  members_.append(jsonText(key)).append(":").append(encoded);
  return *this;
}

std::string jsonList(const std::vector<std::string>& encodedItems) {
  std::string list = "[";
  for (const std::string& item : encodedItems) {
    if (list.size() > 1) list += ',';
    list += item;
  }
  return list + ']';
}

std::string keyText(producer::Key key, uint64_t index) {
  using Type = producer::Key::Type;
  if (key.type == Type::kSigned) return std::to_string(static_cast<int64_t>(key.bits));
  if (key.type == Type::kUnsigned) return std::to_string(key.bits);
  if (key.type != Type::kDouble) return std::to_string(index);
  std::array<char, 32> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "%.17g", std::bit_cast<double>(key.bits)));
  return text.data();
}

std::string describeScope(const producer::Scope& scope) {
  return JsonObject().text("type", "scope").number("id", scope.id).json("declaration", scope.declaration.json).str();
}

std::string describeSeries(const producer::Series& series) {
  // In a file, the kind of a series' scope tells apart those that are encoded alike.
  constexpr std::array kKindNames{"sync", "async", "mark", "mark", "mark", "stage", "timed", "timed", "stall"};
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

std::string describeSight(const producer::Sight& sight) {
  std::vector<std::string> names;
  if (sight.splitsCalls) names.emplace_back("\"causes\"");
  if (sight.seesCollector) names.emplace_back("\"collector\"");
  if (sight.seesScheduler) names.emplace_back("\"scheduler\"");
  if (sight.seesLoop) names.emplace_back("\"loop\"");
  if (sight.seesJobs) names.emplace_back("\"jobs\"");
  return jsonList(names);
}

std::string describeEvents(const std::vector<counters::EventStatus>& statuses) {
  std::vector<std::string> events;
  for (const counters::EventStatus& status : statuses) {
    JsonObject event;
    event.text("name", status.name).text("source", counters::sourceName(status.source));
    if (!status.reason.empty()) event.text("reason", status.reason);
    if (!status.approximate.empty()) event.text("approximate", status.approximate);
    if (status.userOnly) event.flag("userOnly", true);
    if (status.group >= 0) event.number("group", status.group);
    events.push_back(event.str());
  }
  return jsonList(events);
}

}  // namespace framescope::sinks
