#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "memory/glibc_heap.h"
#include "os/growth.h"
#include "os/resident.h"

namespace framescope::memory {

// Resident bytes. What an allocator does not tell is absent.
struct Parts {
  uint64_t heap = 0;
  uint64_t buffers = 0;
  std::optional<uint64_t> native;
  std::optional<uint64_t> allocator;
  uint64_t other = 0;
};

// What V8 says that it has.
struct ScriptClaims {
  uint64_t heap = 0;
  uint64_t buffers = 0;
  // The part of `buffers` that did not come from Node's allocator, such as WebAssembly's memories and addons' Buffers.
  uint64_t foreignBuffers = 0;
};

// V8 and malloc count pages that nobody has touched yet, so their claims are cut down to what is resident.
inline Parts splitIntoParts(const os::Footprint& footprint, const ScriptClaims& script,
                            const std::optional<MallocBytes>& malloced) {
  uint64_t left = std::min(footprint.anonymous, footprint.resident);
  const auto take = [&left](uint64_t bytes) {
    const uint64_t taken = std::min(bytes, left);
    left -= taken;
    return taken;
  };
  Parts parts;
  if (malloced) parts.allocator = take(malloced->kept);
  parts.heap = take(script.heap);
  uint64_t native = 0;
  if (malloced) {
    // Most Buffers come from malloc. Foreign ones count as mapped apart, up to the pages that malloc cannot explain.
    const uint64_t mapped = std::min({script.buffers, script.foreignBuffers, os::growth(malloced->inUse, left)});
    native = os::growth(script.buffers - mapped, malloced->inUse);
  }
  // Nothing tells whose pages are untouched. The larger claim is the likelier to hold them.
  parts.buffers = take(std::min(script.buffers, left - std::min(native, left / 2)));
  if (malloced) parts.native = take(native);
  parts.other =
      footprint.resident - parts.heap - parts.buffers - parts.native.value_or(0) - parts.allocator.value_or(0);
  return parts;
}

}  // namespace framescope::memory
