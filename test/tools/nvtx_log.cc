// An NVTX tool that writes each call as a line of the file named in NVTX_LOG.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

int logFd = -1;
// Above 32 bits, to catch an id that is narrowed on the way.
std::atomic<uint64_t> lastRange = uint64_t{1} << 60U;

template <typename... Parts>
void logLine(const Parts&... parts) {
  std::ostringstream line;
  (line << ... << parts) << '\n';
  if (write(logFd, line.str().data(), line.str().size()) < 0) std::abort();
}

// A handle is its name.
const char* nameOf(const void* handle) { return handle != nullptr ? static_cast<const char*>(handle) : ""; }

std::string describe(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  std::ostringstream text;
  text << nameOf(domain) << ':';
  text << (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED ? nameOf(event->message.registered) : "unregistered");
  if (event->payloadType == NVTX_PAYLOAD_TYPE_INT64) text << " int=" << event->payload.llValue;
  if (event->payloadType == NVTX_PAYLOAD_TYPE_UNSIGNED_INT64) text << " uint=" << event->payload.ullValue;
  if (event->payloadType == NVTX_PAYLOAD_TYPE_DOUBLE) text << " double=" << event->payload.dValue;
  if (event->category != 0) text << " category=" << event->category;
  if (event->colorType == NVTX_COLOR_ARGB) text << " color=" << std::hex << event->color;
  return text.str();
}

char* createDomain(const char* name) {
  logLine("domain ", name);
  return strdup(name);
}

char* registerString(nvtxDomainHandle_t domain, const char* name) {
  logLine("register ", nameOf(domain), ':', name);
  return strdup(name);
}

void nameCategory(nvtxDomainHandle_t domain, uint32_t category, const char* name) {
  logLine("category ", nameOf(domain), ':', name, ' ', category);
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  logLine("push ", describe(domain, event));
  return -1;  // a tool may, and still expects the pop
}

int pop(nvtxDomainHandle_t domain) {
  logLine("pop ", nameOf(domain));
  return -1;
}

uint64_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  const uint64_t range = ++lastRange;
  logLine("start ", describe(domain, event), " range=", std::hex, range);
  return range;
}

void end(nvtxDomainHandle_t domain, uint64_t range) { logLine("end ", nameOf(domain), " range=", std::hex, range); }
void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) { logLine("mark ", describe(domain, event)); }
void nameThread(uint32_t tid, const char* name) {
  logLine("thread ", name, static_cast<pid_t>(tid) == gettid() ? " self" : " other");
}

}  // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t getExportTable) {
  const char* path = std::getenv("NVTX_LOG");  // NOLINT(concurrency-mt-unsafe)
  if (path == nullptr) return 0;
  logFd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(getExportTable(NVTX_ETID_CALLBACKS));
  const auto install = [&](NvtxCallbackModule module, unsigned slot, auto* function) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    callbacks->GetModuleFunctionTable(module, &table, &size);
    *table[slot] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  install(NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_NameOsThreadA, nameThread);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainCreateA, createDomain);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, registerString);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainNameCategoryA, nameCategory);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, push);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, pop);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeStartEx, start);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeEnd, end);
  install(NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainMarkEx, mark);
  return 1;
}
