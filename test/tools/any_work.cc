// An addon that framescope has never heard of, with locked methods as node-addon-api makes them.
//
//   spin(ms)                   keeps its thread busy, and throws if ms is negative
//   new Engine().run(ms)       the same as a method
//   engine.later(ms, callback) sleeps in libuv's pool
//   engine.source = ms         does so too, and calls nobody back
//   shown, hidden()            instances of the like classes Shown and Hidden, made while the addon loaded
#include <node_api.h>

#include <array>
#include <chrono>
#include <memory>
#include <thread>

namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct Arguments {
  Milliseconds time;
  napi_value second;
  napi_value self;
};

Arguments argumentsOf(napi_env env, napi_callback_info info) {
  std::array<napi_value, 2> given{};
  size_t count = given.size();
  napi_value self = nullptr;
  double ms = 0;
  napi_get_cb_info(env, info, &count, given.data(), &self, nullptr);
  napi_get_value_double(env, given[0], &ms);
  return {.time = Milliseconds(ms), .second = count > 1 ? given[1] : nullptr, .self = self};
}

napi_value spin(napi_env env, napi_callback_info info) {
  const Arguments given = argumentsOf(env, info);
  const auto end = std::chrono::steady_clock::now() + std::chrono::abs(given.time);
  while (std::chrono::steady_clock::now() < end) {
  }
  if (given.time.count() < 0) napi_throw_range_error(env, nullptr, "negative");
  return given.second;
}

struct Sleep {
  Milliseconds time;
  napi_ref callback = nullptr;
  napi_async_work work = nullptr;
};

void execute(napi_env /*env*/, void* data) { std::this_thread::sleep_for(static_cast<Sleep*>(data)->time); }

void complete(napi_env env, napi_status /*status*/, void* data) {
  const std::unique_ptr<Sleep> sleep(static_cast<Sleep*>(data));
  napi_delete_async_work(env, sleep->work);
  if (sleep->callback == nullptr) return;
  napi_value callback = nullptr;
  napi_get_reference_value(env, sleep->callback, &callback);
  napi_delete_reference(env, sleep->callback);
  napi_call_function(env, callback, callback, 0, nullptr, nullptr);
}

napi_value later(napi_env env, napi_callback_info info) {
  const Arguments given = argumentsOf(env, info);
  auto* sleep = new Sleep{.time = given.time};  // NOLINT(cppcoreguidelines-owning-memory): `complete` frees it
  napi_value name = nullptr;
  if (given.second != nullptr) napi_create_reference(env, given.second, 1, &sleep->callback);
  napi_create_string_utf8(env, "generic", NAPI_AUTO_LENGTH, &name);
  napi_create_async_work(env, nullptr, name, execute, complete, sleep, &sleep->work);
  napi_queue_async_work(env, sleep->work);
  return nullptr;
}

napi_value kept(napi_env env, napi_callback_info info) {
  void* reference = nullptr;
  napi_value value = nullptr;
  napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &reference);
  napi_get_reference_value(env, static_cast<napi_ref>(reference), &value);
  return value;
}

napi_value construct(napi_env env, napi_callback_info info) { return argumentsOf(env, info).self; }

napi_property_descriptor member(const char* name, napi_callback method, napi_callback setter) {
  napi_property_descriptor descriptor{};
  descriptor.utf8name = name;
  descriptor.method = method;
  descriptor.setter = setter;
  return descriptor;
}

}  // namespace

NAPI_MODULE_INIT() {
  const std::array members{member("run", spin, nullptr), member("later", later, nullptr),
                           member("source", nullptr, later)};
  napi_value value = nullptr;
  napi_create_function(env, "spin", NAPI_AUTO_LENGTH, spin, nullptr, &value);
  napi_set_named_property(env, exports, "spin", value);
  const auto define = [&](const char* name) {
    napi_value type = nullptr;
    napi_define_class(env, name, NAPI_AUTO_LENGTH, construct, nullptr, members.size(), members.data(), &type);
    napi_set_named_property(env, exports, name, type);
    return type;
  };
  define("Engine");
  napi_new_instance(env, define("Shown"), 0, nullptr, &value);
  napi_set_named_property(env, exports, "shown", value);
  napi_ref reference = nullptr;
  napi_new_instance(env, define("Hidden"), 0, nullptr, &value);
  napi_create_reference(env, value, 1, &reference);
  napi_create_function(env, "hidden", NAPI_AUTO_LENGTH, kept, reference, &value);
  napi_set_named_property(env, exports, "hidden", value);
  return exports;
}
