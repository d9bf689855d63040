#include "bind/bindings.h"

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  using namespace framescope::bind;
  exportCalls(env, exports);
  exportScopes(env, exports);
  exportCapture(env, exports);
  exportLive(env, exports);
  exportFocus(env, exports);
  exportCounters(env, exports);
  exportThreads(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(framescope, initialize)
