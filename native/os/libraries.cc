#include "os/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "os/elf_image.h"
#include "os/immortal.h"

namespace framescope::os {

namespace {

struct Loaded {
  std::string path;
  std::string soname;
  std::vector<std::string> needed;
};

std::string fileNameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// The program comes first.
std::vector<Loaded> listLoaded() {
  std::vector<Loaded> all;
  visitElfImages([&](const char* path, const ElfImage& image) {
    Loaded& loaded = all.emplace_back(Loaded{.path = path, .soname = fileNameOf(path), .needed = {}});
    const char* const names = image.table<char>(DT_STRTAB);
    for (const Elf64_Dyn& entry : image.dynamicEntries()) {
      if (entry.d_tag == DT_SONAME) loaded.soname = names + ElfImage::valueOf(entry);
      if (entry.d_tag == DT_NEEDED) loaded.needed.emplace_back(names + ElfImage::valueOf(entry));
    }
  });
  return all;
}

std::set<std::string> closureOf(const Loaded& root, const std::vector<Loaded>& all) {
  std::set paths{root.path};
  for (std::vector pending{&root}; !pending.empty();) {
    const Loaded& next = *pending.back();
    pending.pop_back();
    for (const Loaded& each : all) {
      if (std::ranges::count(next.needed, each.soname) > 0 && paths.insert(each.path).second) pending.push_back(&each);
    }
  }
  return paths;
}

std::string pathHolding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

Library findLibrary(const std::string& path) {
  const std::vector<Loaded> all = listLoaded();
  const auto found = std::ranges::find(all, path, &Loaded::path);
  if (found == all.end() || !path.starts_with('/') || path == pathHolding(reinterpret_cast<void*>(&findLibrary)))
    return {};
  Library library{.path = path, .name = nameOfLibrary(path), .needs = closureOf(*found, all)};
  for (const std::string& shared : closureOf(all.front(), all)) library.needs.erase(shared);
  return library.needs.contains(path) ? library : Library();
}

// Never take the loader's lock while this mutex is held.
struct Known {
  std::mutex mutex;
  std::map<std::string, Library> byPath;
  std::unordered_map<uintptr_t, const Library*> byReturnAddress;
};

const Library* libraryHolding(uintptr_t address) {
  auto& known = immortal<Known>();
  std::unique_lock lock(known.mutex);
  if (const auto found = known.byReturnAddress.find(address); found != known.byReturnAddress.end())
    return found->second;
  lock.unlock();
  const Library* library = libraryAt(pathHolding(pointerTo<void>(address)));
  lock.lock();
  return known.byReturnAddress[address] = library;
}

}  // namespace

const Library* libraryAt(const std::string& path) {
  auto& known = immortal<Known>();
  std::unique_lock lock(known.mutex);
  auto found = known.byPath.find(path);
  if (found == known.byPath.end()) {
    lock.unlock();
    const Library library = findLibrary(path);
    lock.lock();
    found = known.byPath.try_emplace(path, library).first;
  }
  return found->second.path.empty() ? nullptr : &found->second;
}

const Library* callingLibrary() {
  // Our own frames and Node's come first, and are few.
  constexpr int kMostFrames = 12;
  struct Search {
    int frames = 0;
    const Library* library = nullptr;
  } search;
  const auto look = [](_Unwind_Context* context, void* state) {
    Search& own = *static_cast<Search*>(state);
    own.library = libraryHolding(_Unwind_GetIP(context));
    return own.library != nullptr || ++own.frames == kMostFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(look, &search);
  return search.library;
}

std::string nameOfLibrary(const std::string& path) {
  constexpr std::string_view kPackages = "/node_modules/";
  const size_t at = path.rfind(kPackages);
  if (at == std::string::npos) return fileNameOf(path);
  const std::string inside = path.substr(at + kPackages.size());
  const std::string package = inside.substr(0, inside.find('/', inside.starts_with('@') ? inside.find('/') + 1 : 0));
  // Each platform's binary has a package of its own.
  return package.substr(0, std::min(package.find("-linux"), package.find("/linux-")));
}

}  // namespace framescope::os
