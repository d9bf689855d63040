// An addon whose functions end as a codec does on a bad input.
#include <node_api.h>

#include <cstdlib>

namespace {

napi_value fault(napi_env /*env*/, napi_callback_info /*info*/) {
  static int* volatile nowhere = nullptr;
  *nowhere = 1;  // NOLINT(clang-analyzer-core.NullDereference): that is what it tests
  return nullptr;
}

napi_value giveUp(napi_env /*env*/, napi_callback_info /*info*/) { std::abort(); }

napi_value spinForever(napi_env /*env*/, napi_callback_info /*info*/) {
  for (volatile unsigned turns = 0;;) turns = turns + 1;
}

}  // namespace

NAPI_MODULE_INIT() {
  const auto add = [&](const char* name, napi_callback callback) {
    napi_value function = nullptr;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    napi_set_named_property(env, exports, name, function);
  };
  add("fault", fault);
  add("abort", giveUp);
  add("spin", spinForever);
  return exports;
}
