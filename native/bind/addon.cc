#include <utility>

#include "bind/bindings.h"

namespace {

// Test runners and copies of the library load the addon several times on one thread. All get the same object.
thread_local Napi::ObjectReference* threadExports = nullptr;

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  using namespace framescope::bind;
  if (threadExports != nullptr) return threadExports->Value();
  exportCalls(env, exports, exportRuntimeWatch(env, exports));
  exportLinks(env, exports);
  exportJobListener(env, exports);
  exportScopes(env, exports);
  exportCapture(env, exports);
  exportLive(env, exports);
  exportScripts(env, exports);
  exportFocus(env, exports);
  exportCounters(env, exports);
  exportThreads(env, exports);
  exportPreload(env, exports);
  exportTimers(env, exports);
  threadExports = new Napi::ObjectReference(Napi::Persistent(exports));
  env.AddCleanupHook([] { delete std::exchange(threadExports, nullptr); });
  return exports;
}

}  // namespace

NODE_API_MODULE(framescope, initialize)
