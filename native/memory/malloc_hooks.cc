#include "memory/malloc_hooks.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <exception>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "memory/allocations.h"
#include "os/elf_image.h"
#include "os/immortal.h"

namespace framescope::memory {

namespace {

// `free` comes first, so that no library can have a block sampled and then free it unseen.
enum Function : uint8_t { kFree, kRealloc, kMalloc, kCalloc, kMemalign, kAlignedAlloc, kPosixMemalign, kFunctions };
constexpr std::array<const char*, kFunctions> kFunctionNames{"free",     "realloc",       "malloc",        "calloc",
                                                             "memalign", "aligned_alloc", "posix_memalign"};
std::array<std::atomic<void*>, kFunctions> realFunctions{};

template <typename Signature>
Signature* real(Function function) {
  return reinterpret_cast<Signature*>(realFunctions[function].load(std::memory_order_relaxed));
}

void hookedFree(void* block) {
  Allocations::forget(block);
  real<void(void*)>(kFree)(block);
}

template <typename... Arguments>
[[gnu::noinline]] void* allocateSampled(Function function, size_t bytes, Arguments... arguments) {
  void* const block = real<void*(Arguments...)>(function)(arguments...);
  Allocations::sample(block, bytes);
  return block;
}

// A hook ends with a jump to the real function. If it stayed on the stack, the sampler would count malloc's time as
// ours.
template <typename... Arguments>
void* allocate(Function function, size_t bytes, Arguments... arguments) {
  if (Allocations::isDue(bytes)) [[unlikely]]
    return allocateSampled(function, bytes, arguments...);
  return real<void*(Arguments...)>(function)(arguments...);
}

void* hookedRealloc(void* block, size_t bytes) {
  Allocations::forget(block);
  return allocate(kRealloc, bytes, block, bytes);
}

void* hookedMalloc(size_t bytes) { return allocate(kMalloc, bytes, bytes); }

void* hookedCalloc(size_t count, size_t bytes) { return allocate(kCalloc, count * bytes, count, bytes); }

template <Function function>
void* hookedAligned(size_t alignment, size_t bytes) {
  return allocate(function, bytes, alignment, bytes);
}

int hookedPosixMemalign(void** block, size_t alignment, size_t bytes) {
  const auto allocateAligned = real<int(void**, size_t, size_t)>(kPosixMemalign);
  if (!Allocations::isDue(bytes)) [[likely]]
    return allocateAligned(block, alignment, bytes);
  const int error = allocateAligned(block, alignment, bytes);
  Allocations::sample(error == 0 ? *block : nullptr, bytes);
  return error;
}

void* hookOf(Function function) {
  const std::array hooks{reinterpret_cast<void*>(hookedFree),
                         reinterpret_cast<void*>(hookedRealloc),
                         reinterpret_cast<void*>(hookedMalloc),
                         reinterpret_cast<void*>(hookedCalloc),
                         reinterpret_cast<void*>(hookedAligned<kMemalign>),
                         reinterpret_cast<void*>(hookedAligned<kAlignedAlloc>),
                         reinterpret_cast<void*>(hookedPosixMemalign)};
  return hooks.at(function);
}

#ifdef __aarch64__
constexpr uint32_t kCallSlot = R_AARCH64_JUMP_SLOT;
constexpr uint32_t kAddressSlot = R_AARCH64_GLOB_DAT;
#else
constexpr uint32_t kCallSlot = R_X86_64_JUMP_SLOT;
constexpr uint32_t kAddressSlot = R_X86_64_GLOB_DAT;
#endif

// Where a library keeps the address of one of those functions.
struct Slot {
  Function function;
  void** place;
  bool isForCalls;
  bool isImported;
};

// The program, whose path is empty, or a library.
struct Image : os::ElfImage {
  std::string path;

  [[nodiscard]] std::vector<Slot> slots() const {
    const auto* const symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* const names = table<char>(DT_STRTAB);
    const std::span calls(table<Elf64_Rela>(DT_JMPREL), dynamic(DT_PLTRELSZ) / sizeof(Elf64_Rela));
    const std::span others(table<Elf64_Rela>(DT_RELA), dynamic(DT_RELASZ) / sizeof(Elf64_Rela));
    std::vector<Slot> found;
    // Most relocations name no symbol, and those come first.
    for (const auto& relocations : {calls, others.subspan(std::min(others.size(), dynamic(DT_RELACOUNT)))}) {
      for (const Elf64_Rela& relocation : relocations) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type != kCallSlot && type != kAddressSlot) continue;
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        const auto isNamed = [&](const char* name) { return std::strcmp(name, names + symbol.st_name) == 0; };
        const auto function =
            static_cast<Function>(std::ranges::find_if(kFunctionNames, isNamed) - kFunctionNames.begin());
        if (function == kFunctions) continue;
        found.push_back({.function = function,
                         .place = os::pointerTo<void*>(bias + relocation.r_offset),
                         .isForCalls = type == kCallSlot,
                         .isImported = symbol.st_shndx == SHN_UNDEF});
      }
    }
    std::ranges::sort(found, {}, &Slot::function);
    return found;
  }

  // The loader has made some slots read-only, as far as they fill whole pages.
  void write(const Slot& slot, void* function) const {
    const auto pageBytes = static_cast<uintptr_t>(getpagesize());
    const uintptr_t page = reinterpret_cast<uintptr_t>(slot.place) / pageBytes;
    const bool isLocked = std::ranges::any_of(headers, [&](const Elf64_Phdr& header) {
      const uintptr_t start = bias + header.p_vaddr;
      return header.p_type == PT_GNU_RELRO && page >= start / pageBytes && page < (start + header.p_memsz) / pageBytes;
    });
    if (isLocked && mprotect(os::pointerTo<void>(page * pageBytes), pageBytes, PROT_READ | PROT_WRITE) != 0) return;
    __atomic_store_n(slot.place, function, __ATOMIC_RELEASE);
    if (isLocked) mprotect(os::pointerTo<void>(page * pageBytes), pageBytes, PROT_READ);
  }
};

// The program comes first. A library's headers may be read only while it is pinned.
std::vector<Image> listImages() {
  std::vector<Image> images;
  os::visitElfImages(
      [&](const char* path, const os::ElfImage& image) { images.push_back({image, images.empty() ? "" : path}); });
  return images;
}

// Keeps a library loaded. It also waits for one that another thread is still loading.
class Pin {
 public:
  explicit Pin(const Image& image)
      : handle_(dlopen(image.path.empty() ? nullptr : image.path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    const link_map* map = nullptr;
    isHeld_ = handle_ != nullptr && dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 &&
              map->l_addr == image.bias;
  }
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() {
    if (handle_ != nullptr) dlclose(handle_);
  }

  [[nodiscard]] bool isHeld() const { return isHeld_; }
  [[nodiscard]] void* find(const char* name) const { return dlsym(handle_, name); }

 private:
  void* handle_;
  bool isHeld_ = false;
};

void hook(const Image& image, const Image& program) {
#ifdef __SANITIZE_THREAD__
  // The C library allocates before ThreadSanitizer has set a thread up, and our hook would then crash.
  if (!image.path.ends_with(".node")) return;
#endif
  const std::vector<Slot> slots = image.slots();
  const auto valueOf = [](const Slot& slot) { return __atomic_load_n(slot.place, __ATOMIC_RELAXED); };
  // A slot that has not been called yet points into its own library.
  const auto isOpen = [&](const Slot& slot) {
    return valueOf(slot) == realFunctions[slot.function] ||
           (slot.isForCalls && slot.isImported && image.holds(valueOf(slot)));
  };
  // A library that is bound to another allocator, or that someone else has hooked, is left alone.
  const auto isKnown = [&](const Slot& slot) {
    return isOpen(slot) || valueOf(slot) == hookOf(slot.function) || image.holds(valueOf(slot)) ||
           program.holds(valueOf(slot));
  };
  if (!std::ranges::all_of(slots, isKnown)) return;
  for (const Slot& slot : slots) {
    if (realFunctions[slot.function] != nullptr && isOpen(slot)) image.write(slot, hookOf(slot.function));
  }
}

struct Hooks {
  // Not a mutex: whoever is inside dlopen() must never wait for a thread that waits for the loader.
  std::atomic<bool> isBusy = false;
  uint64_t loads = 0;
};

uint64_t countLoads() {
  uint64_t loads = 0;
  const auto read = [](dl_phdr_info* info, size_t /*size*/, void* count) {
    *static_cast<uint64_t*>(count) = info->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &loads);
  return loads;
}

// Visits every image but this addon, unless `loads` has not changed since the last call.
template <typename Visit>
void visitImages(uint64_t loads, const Visit& visit) {
  auto& hooks = os::immortal<Hooks>();
  if (hooks.isBusy.exchange(true)) return;
  try {
    const auto images = std::exchange(hooks.loads, loads) == loads ? std::vector<Image>() : listImages();
    for (const Image& image : images) {
      const Pin pin(image);
      if (pin.isHeld() && !image.holds(&realFunctions)) visit(image, images.front());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): out of memory, which leaves some libraries out
  }
  hooks.isBusy = false;
}

}  // namespace

void* findReal(const char* name) {
  void* const first = dlsym(RTLD_DEFAULT, name);
  const std::vector<Image> images = listImages();
  if (images.empty() || !images.front().holds(first)) return first;
  // A program that is not position-independent has a stub for each function whose address it takes.
  const auto importsIt = [&](const Slot& slot) {
    return slot.isImported && std::strcmp(kFunctionNames.at(slot.function), name) == 0;
  };
  if (std::ranges::none_of(images.front().slots(), importsIt)) return first;
  for (const Image& image : std::span(images).subspan(1)) {
    const Pin pin(image);
    if (pin.isHeld() && image.holds(pin.find(name))) return pin.find(name);
  }
  return nullptr;
}

bool hookMalloc() {
  if (realFunctions[kFree] == nullptr) {
    for (size_t function = kFunctions; function-- > 0;) realFunctions[function] = findReal(kFunctionNames[function]);
  }
  if (realFunctions[kFree] == nullptr || realFunctions[kRealloc] == nullptr) return false;
  visitImages(countLoads(), hook);
  return true;
}

void unhookMalloc() {
  visitImages(0, [](const Image& image, const Image& /*program*/) {
    for (const Slot& slot : image.slots()) {
      if (*slot.place == hookOf(slot.function)) image.write(slot, realFunctions[slot.function]);
    }
  });
}

}  // namespace framescope::memory
