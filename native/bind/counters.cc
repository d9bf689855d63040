#include <array>
#include <memory>
#include <vector>

#include "bind/bindings.h"
#include "counters/counter_set.h"
#include "counters/libpfm.h"
#include "sinks/json.h"

namespace framescope::bind {

namespace {

uint64_t bigintOf(const Napi::Object& object, const char* key) {
  const Napi::Value value = object.Get(key);
  bool lossless = false;
  return value.IsBigInt() ? value.As<Napi::BigInt>().Uint64Value(&lossless) : 0;
}

template <typename Convert>
auto mapArray(const Napi::Value& value, const Convert& convert) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(Napi::Object()))> items;
  items.reserve(array.Length());
  for (uint32_t index = 0; index < array.Length(); ++index)
    items.push_back(convert(array.Get(index).As<Napi::Object>()));
  return items;
}

counters::Counter toCounter(const Napi::Object& from) {
  return {.type = numberOf(from, "type"),
          .config = bigintOf(from, "config"),
          .config1 = bigintOf(from, "config1"),
          .config2 = bigintOf(from, "config2"),
          .excludeUser = flagOf(from, "excludeUser"),
          .excludeKernel = flagOf(from, "excludeKernel"),
          .weight = from.Get("weight").IsNumber() ? from.Get("weight").As<Napi::Number>().Int32Value() : 1,
          .leads = flagOf(from, "leads")};
}

counters::Fallback toFallback(const std::string& name) {
  if (name == "cpu-time") return counters::Fallback::kCpuTime;
  if (name == "faults") return counters::Fallback::kFaults;
  if (name == "minor-faults") return counters::Fallback::kMinorFaults;
  if (name == "major-faults") return counters::Fallback::kMajorFaults;
  return name == "switches" ? counters::Fallback::kSwitches : counters::Fallback::kNone;
}

counters::Event toEvent(const Napi::Object& from) {
  return {.name = textOf(from, "name"),
          .pmu = textOf(from, "pmu"),
          .countersByCore =
              mapArray(from.Get("countersByCore"), [](const Napi::Object& list) { return mapArray(list, toCounter); }),
          .fallback = toFallback(textOf(from, "fallback")),
          .needsKernel = flagOf(from, "needsKernel"),
          .neverZero = flagOf(from, "neverZero"),
          .unavailable = textOf(from, "unavailable"),
          .approximate = textOf(from, "approximate")};
}

Napi::Value encodeVendorName(const Napi::CallbackInfo& info) {
  constexpr std::array kStatusNames{"encoded", "no-library", "unknown", "malformed", "forbidden"};
  const Napi::Env env = info.Env();
  const counters::VendorEvent event = counters::encodeVendorEvent(info[0].As<Napi::String>());
  auto counter = Napi::Object::New(env);
  counter.Set("type", event.counter.type);
  counter.Set("config", Napi::BigInt::New(env, event.counter.config));
  counter.Set("config1", Napi::BigInt::New(env, event.counter.config1));
  counter.Set("config2", Napi::BigInt::New(env, event.counter.config2));
  counter.Set("excludeUser", event.counter.excludeUser);
  counter.Set("excludeKernel", event.counter.excludeKernel);
  auto result = Napi::Object::New(env);
  result.Set("status", kStatusNames.at(static_cast<size_t>(event.status)));
  result.Set("counter", counter);
  result.Set("cause", event.cause);
  return result;
}

// Counters outside a capture.
class Counters : public Napi::ObjectWrap<Counters> {
 public:
  explicit Counters(const Napi::CallbackInfo& info)
      : ObjectWrap(info), set_(openSet(toEventList(info[0].As<Napi::Object>()), toThreads(info[1]))) {}

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Counters",
                       {InstanceMethod<&Counters::describe>("describe"), InstanceMethod<&Counters::begin>("begin"),
                        InstanceMethod<&Counters::end>("end"), InstanceMethod<&Counters::close>("close")});
  }

 private:
  // A thread's own counters are often opened only to see what the kernel allows, so they take no shortcuts.
  static std::unique_ptr<counters::CounterSet> openSet(const counters::EventList& list, counters::Threads threads) {
    const bool isOwn = threads == counters::Threads::kSelf;
    return std::make_unique<counters::CounterSet>(list, threads,
                                                  isOwn ? counters::Shortcuts::kNone : counters::Shortcuts::kTried);
  }

  counters::CounterSet& open(Napi::Env env) {
    if (!set_) throw Napi::Error::New(env, "the counters are closed");
    return *set_;
  }

  // A state is a time stamp and a reading. It lives in JavaScript, so measurements can overlap.
  static uint64_t* stateOf(const Napi::CallbackInfo& info, const counters::CounterSet& set) {
    auto state = info[0].As<Napi::BigUint64Array>();
    if (state.ElementLength() <= set.readingSize()) throw Napi::RangeError::New(info.Env(), "the state is too short");
    return state.Data();
  }

  Napi::Value describe(const Napi::CallbackInfo& info) {
    const counters::CounterSet& set = open(info.Env());
    auto result = Napi::Object::New(info.Env());
    result.Set("events", sinks::describeEvents(set.statuses()));
    result.Set("stateWords", static_cast<double>(set.readingSize() + 1));
    result.Set("readsInUserSpace", set.readsInUserSpace());
    return result;
  }

  void begin(const Napi::CallbackInfo& info) {
    counters::CounterSet& set = open(info.Env());
    uint64_t* state = stateOf(info, set);
    state[0] = state[set.readingSize()] = 0;  // any page faults for these come before the reading
    set.readBefore(state + 1);
    state[0] = os::monotonicNs();
  }

  // Returns the elapsed time, then a packed count for each event.
  Napi::Value end(const Napi::CallbackInfo& info) {
    const uint64_t endNs = os::monotonicNs();
    counters::CounterSet& set = open(info.Env());
    const uint64_t* state = stateOf(info, set);
    set.readAfter(state + 1, reading_.data());
    auto result = Napi::BigUint64Array::New(info.Env(), set.size() + 1, napi_biguint64_array);
    result[0] = endNs - state[0];
    set.subtract(state + 1, reading_.data(), result.Data() + 1);
    return result;
  }

  void close(const Napi::CallbackInfo& /*info*/) { set_.reset(); }

  std::unique_ptr<counters::CounterSet> set_;
  std::array<uint64_t, counters::CounterSet::kMaxReadingSize> reading_{};
};

}  // namespace

counters::EventList toEventList(const Napi::Object& list) {
  counters::EventList result{.events = mapArray(list.Get("events"), toEvent),
                             .singleGroup = flagOf(list, "singleGroup")};
  if (result.events.size() > counters::kMaxEvents) throw Napi::RangeError::New(list.Env(), "too many events");
  return result;
}

counters::Threads toThreads(const Napi::Value& name) {
  return name.As<Napi::String>().Utf8Value() == "process" ? counters::Threads::kProcess : counters::Threads::kSelf;
}

void exportCounters(Napi::Env env, Napi::Object exports) {
  exports.Set("Counters", Counters::define(env));
  exports.Set("encodeVendorEvent", Napi::Function::New<encodeVendorName>(env));
}

}  // namespace framescope::bind
