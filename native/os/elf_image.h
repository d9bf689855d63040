#pragma once

#include <link.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <span>

namespace framescope::os {

template <typename Type>
Type* pointerTo(uintptr_t address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr): the loader gives numbers
}

// The program or a library, as it lies in memory. It may be read only while it cannot be unloaded.
struct ElfImage {
  uintptr_t bias;
  std::span<const Elf64_Phdr> headers;

  [[nodiscard]] bool holds(const void* pointer) const {
    return std::ranges::any_of(headers, [&](const Elf64_Phdr& header) {
      return header.p_type == PT_LOAD && reinterpret_cast<uintptr_t>(pointer) - bias - header.p_vaddr < header.p_memsz;
    });
  }

  [[nodiscard]] std::span<const Elf64_Dyn> dynamicEntries() const {
    const auto header = std::ranges::find(headers, PT_DYNAMIC, &Elf64_Phdr::p_type);
    if (header == headers.end()) return {};
    const std::span all(pointerTo<const Elf64_Dyn>(bias + header->p_vaddr), header->p_memsz / sizeof(Elf64_Dyn));
    return {all.begin(), std::ranges::find(all, DT_NULL, &Elf64_Dyn::d_tag)};
  }

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): ELF defines it
  static uint64_t valueOf(const Elf64_Dyn& entry) { return entry.d_un.d_val; }

  // 0 if it has no such entry.
  [[nodiscard]] uint64_t dynamic(int64_t tag) const {
    const auto entries = dynamicEntries();
    const auto entry = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
    return entry != entries.end() ? valueOf(*entry) : 0;
  }

  // glibc has moved these addresses to where the library lies, and musl has not.
  template <typename Type>
  [[nodiscard]] const Type* table(int64_t tag) const {
    const uint64_t address = dynamic(tag);
    return pointerTo<const Type>(address + (address < bias ? bias : 0));
  }
};

// Calls `visit` with each one's path and image, the program's first. It stops at an exception.
template <typename Visit>
void visitElfImages(Visit visit) {
  const auto visitOne = [](dl_phdr_info* info, size_t /*size*/, void* function) {
    try {
      (*static_cast<Visit*>(function))(
          info->dlpi_name, ElfImage{.bias = info->dlpi_addr, .headers = {info->dlpi_phdr, info->dlpi_phnum}});
      return 0;
    } catch (const std::exception&) {
      return 1;  // the loader's lock is held, so nothing may be thrown through it
    }
  };
  dl_iterate_phdr(visitOne, &visit);
}

}  // namespace framescope::os
