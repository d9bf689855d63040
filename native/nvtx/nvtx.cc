#include "nvtx/nvtx.h"

#include <nvtx3/nvToolsExt.h>

#if __has_include(<nvtx3/nvToolsExtCounters.h>)
#include <nvtx3/nvToolsExtCounters.h>
#endif

#include <map>
#include <mutex>

#include "os/immortal.h"

namespace framescope::nvtx {

namespace {

// Named categories get numbers above those that programs may choose.
constexpr uint32_t kFirstNamedCategory = 65536;

struct Domain {
  nvtxDomainHandle_t handle = nullptr;
  std::map<std::string, uint32_t> categories;
  std::map<std::string, nvtxStringHandle_t> strings;
};

struct Domains {
  std::mutex mutex;
  std::map<std::string, Domain> byName;

  Domain& find(const std::string& name) {
    const auto [entry, isNew] = byName.try_emplace(name);
    if (isNew && !name.empty()) entry->second.handle = nvtxDomainCreateA(name.c_str());
    return entry->second;
  }
};

uint32_t namedCategory(Domain& domain, const std::string& name) {
  const auto unused = kFirstNamedCategory + static_cast<uint32_t>(domain.categories.size());
  const auto [entry, isNew] = domain.categories.try_emplace(name, unused);
  if (isNew) nvtxDomainNameCategoryA(domain.handle, entry->second, name.c_str());
  return entry->second;
}

nvtxDomainHandle_t domainOf(const Label& label) { return static_cast<nvtxDomainHandle_t>(label.domain); }

nvtxPayloadType_t nvtxTypeOf(Payload::Type type) {
  switch (type) {
    case Payload::Type::kSigned: return NVTX_PAYLOAD_TYPE_INT64;
    case Payload::Type::kUnsigned: return NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    case Payload::Type::kDouble: return NVTX_PAYLOAD_TYPE_DOUBLE;
    case Payload::Type::kNone: break;
  }
  return NVTX_PAYLOAD_UNKNOWN;
}

nvtxEventAttributes_t attributesOf(const Label& label, Payload given) {
  const Payload payload = given.normalized();
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.category = label.category;
  attributes.colorType = label.color == 0 ? NVTX_COLOR_UNKNOWN : NVTX_COLOR_ARGB;
  attributes.color = label.color;
  attributes.payloadType = nvtxTypeOf(payload.type);
  attributes.payload.ullValue = payload.bits;
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = static_cast<nvtxStringHandle_t>(label.name);
  return attributes;
}

}  // namespace

bool isCompiledIn() { return true; }

bool isToolAttached() {
  static const bool attached = [] {
    nvtxInitialize(nullptr);
    // NVTX has no query for this, but it clears its function table when no tool loads.
    return NVTX_VERSIONED_IDENTIFIER(nvtxGlobals).nvtxDomainRangePushEx_impl_fnptr != nullptr;
  }();
  return attached;
}

Label registerLabel(const std::string& domain, const std::string& name, const Style& style) {
  if (!isToolAttached()) return {};
  auto& domains = os::immortal<Domains>();
  const std::scoped_lock lock(domains.mutex);
  Domain& known = domains.find(domain);
  const auto [string, isNew] = known.strings.try_emplace(name);
  if (isNew) string->second = nvtxDomainRegisterStringA(known.handle, name.c_str());
  return {.domain = known.handle,
          .name = string->second,
          .color = style.color,
          .category = style.categoryName.empty() ? style.category : namedCategory(known, style.categoryName)};
}

// The first headers with counters had another interface, and lack this macro.
#ifdef NVTX_COUNTER_ID_NONE
Counter registerCounter(const std::string& domain, const std::string& name) {
  if (!isToolAttached()) return {};
  auto& domains = os::immortal<Domains>();
  const std::scoped_lock lock(domains.mutex);
  nvtxDomainHandle_t handle = domains.find(domain).handle;
  nvtxCounterAttr_t attributes{};
  attributes.structSize = sizeof attributes;
  attributes.schemaId = NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE;
  attributes.name = name.c_str();
  return {.domain = handle, .id = nvtxCounterRegister(handle, &attributes)};
}

void sample(const Counter& counter, double value) {
  if (counter.id != 0 && std::isfinite(value))
    nvtxCounterSampleFloat64(static_cast<nvtxDomainHandle_t>(counter.domain), counter.id, value);
}
#else
Counter registerCounter(const std::string& /*domain*/, const std::string& /*name*/) { return {}; }
void sample(const Counter& /*counter*/, double /*value*/) {}
#endif

void push(const Label& label, Payload payload) {
  const auto attributes = attributesOf(label, payload);
  // A tool may answer anything here, -1 included, and still expects the pop.
  nvtxDomainRangePushEx(domainOf(label), &attributes);
}

void pop(const Label& label) { nvtxDomainRangePop(domainOf(label)); }

uint64_t start(const Label& label, Payload payload) {
  const auto attributes = attributesOf(label, payload);
  return nvtxDomainRangeStartEx(domainOf(label), &attributes);
}

void end(const Label& label, uint64_t rangeId) { nvtxDomainRangeEnd(domainOf(label), rangeId); }

void mark(const Label& label, Payload payload) {
  const auto attributes = attributesOf(label, payload);
  nvtxDomainMarkEx(domainOf(label), &attributes);
}

void nameThread(pid_t tid, const std::string& name) {
  if (isToolAttached()) nvtxNameOsThreadA(static_cast<uint32_t>(tid), name.c_str());
}

}  // namespace framescope::nvtx
