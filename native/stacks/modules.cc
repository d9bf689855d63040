#include "stacks/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <utility>

#include "os/processes.h"

namespace framescope::stacks {

namespace {

// What the loader says of one module. Its own memory is read only later, and through the kernel.
struct Listed {
  uint64_t name;
  uint64_t bias;
  uint64_t headers;
  size_t headerCount;
};

// The loader's lock is held meanwhile, so nothing here may throw or take long.
std::vector<Listed> listModules() {
  constexpr size_t kMostModules = 4096;
  std::vector<Listed> listed;
  listed.reserve(kMostModules);
  const auto add = [](dl_phdr_info* info, size_t /*size*/, void* list) {
    auto& all = *static_cast<std::vector<Listed>*>(list);
    all.push_back({.name = reinterpret_cast<uintptr_t>(info->dlpi_name),
                   .bias = info->dlpi_addr,
                   .headers = reinterpret_cast<uintptr_t>(info->dlpi_phdr),
                   .headerCount = info->dlpi_phnum});
    return all.size() == kMostModules ? 1 : 0;
  };
  dl_iterate_phdr(add, &listed);
  return listed;
}

std::pair<uint64_t, uint64_t> countLoadsAndUnloads() {
  std::pair<uint64_t, uint64_t> counts;
  const auto take = [](dl_phdr_info* info, size_t /*size*/, void* into) {
    *static_cast<std::pair<uint64_t, uint64_t>*>(into) = {info->dlpi_adds, info->dlpi_subs};
    return 1;
  };
  dl_iterate_phdr(take, &counts);
  return counts;
}

std::string programPath() {
  const std::string path = os::readProcessLink("self", "exe");
  // Without /proc, there is the path by which it was started.
  const auto* started = reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  return path.empty() && started != nullptr ? started : path;
}

Module readModule(Readable& memory, const Listed& listed) {
  static const auto inV8 = reinterpret_cast<uintptr_t>(dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv"));
  Module module;
  module.bias = listed.bias;
  while (module.path.size() < PATH_MAX) {
    const char letter = memory.get<char>(listed.name + module.path.size()).value_or('\0');
    if (letter == '\0') break;
    module.path += letter;
  }
  readProgramHeaders(memory, listed.headers, listed.headerCount, module);
  module.holdsV8 = inV8 >= module.codeStart && inV8 < module.codeEnd;
  return module;
}

}  // namespace

void readProgramHeaders(Readable& memory, uint64_t address, size_t count, Module& module) {
  for (size_t index = 0; index < count; ++index) {
    const auto header = memory.get<Elf64_Phdr>(address + (index * sizeof(Elf64_Phdr))).value_or(Elf64_Phdr{});
    const uint64_t start = module.bias + header.p_vaddr;
    if (header.p_type == PT_GNU_EH_FRAME) module.unwindHeader = start;
    if (header.p_type == PT_NOTE && module.buildId.empty()) module.buildId = readBuildId(memory, start, header.p_memsz);
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0) {
      module.codeStart = std::min(module.codeStart, start);
      module.codeEnd = std::max(module.codeEnd, start + header.p_memsz);
    }
  }
}

std::string readBuildId(Readable& memory, uint64_t address, uint64_t size) {
  constexpr uint64_t kMostNoteBytes = 4096;
  constexpr uint32_t kMostIdBytes = 64;
  constexpr std::string_view kDigits = "0123456789abcdef";
  const auto padded = [](uint64_t length) { return (length + 3) / 4 * 4; };
  for (uint64_t at = 0; at < std::min(size, kMostNoteBytes);) {
    const auto note = memory.get<Elf64_Nhdr>(address + at);
    if (!note) break;
    const uint64_t contents = at + sizeof(Elf64_Nhdr) + padded(note->n_namesz);
    const bool isGnu = memory.get<std::array<char, 4>>(address + at + sizeof(Elf64_Nhdr)) == std::to_array("GNU");
    at = contents + padded(note->n_descsz);
    if (!isGnu || note->n_type != NT_GNU_BUILD_ID || note->n_descsz > kMostIdBytes) continue;
    std::string id;
    for (uint32_t index = 0; index < note->n_descsz; ++index) {
      const auto byte = memory.get<uint8_t>(address + contents + index);
      if (!byte) return "";
      id += {kDigits[*byte >> 4U], kDigits[*byte & 0xFU]};
    }
    return id;
  }
  return "";
}

std::vector<Mapping> readMappings(const std::string& process) {
  // A line is `START-END r-xp OFFSET DEVICE INODE PATH`.
  const std::string maps = os::readWhole(("/proc/" + process + "/maps").c_str());
  std::vector<Mapping> mappings;
  for (size_t at = 0, end = 0; (end = maps.find('\n', at)) != std::string::npos; at = end + 1) {
    char* rest = nullptr;
    const uint64_t first = std::strtoull(&maps[at], &rest, 16);
    const uint64_t last = std::strtoull(rest + 1, &rest, 16);
    const std::string_view line(rest, &maps[end]);
    const size_t pathStart = line.find('/');
    if (!line.starts_with(" r-") || pathStart == std::string::npos) continue;
    mappings.push_back({.start = first,
                        .end = last,
                        .offset = std::strtoull(rest + 6, nullptr, 16),
                        .isCode = line.starts_with(" r-xp "),
                        .path = std::string(line.substr(pathStart))});
  }
  return mappings;
}

std::vector<uint64_t> copiesOf(uint64_t address) {
  std::vector<Mapping> mappings = readMappings("self");
  std::erase_if(mappings, [](const Mapping& each) { return !each.isCode; });
  const auto own =
      std::ranges::find_if(mappings, [&](const Mapping& each) { return address - each.start < each.end - each.start; });
  std::vector copies{address};
  if (own == mappings.end()) return copies;
  const uint64_t offset = own->offset + address - own->start;
  for (const Mapping& other : mappings) {
    if (&other != &*own && other.path == own->path && offset - other.offset < other.end - other.start)
      copies.push_back(other.start + offset - other.offset);
  }
  return copies;
}

bool OwnAddressSpace::refresh() {
  const auto [loads, unloads] = countLoadsAndUnloads();
  if (loads == loads_ && unloads == unloads_) return false;
  memory_.forget();
  std::vector<Module> loaded;
  for (const Listed& listed : listModules()) loaded.push_back(readModule(memory_, listed));
  if (!loaded.empty()) loaded.front().path = programPath();
  // A new library may lie where an unloaded one was sampled. Until the next refresh, neither gets those samples.
  const bool mayBeMistaken = std::exchange(unloads_, unloads) != unloads && !modules_.empty();
  std::erase_if(loaded, [&](const Module& module) {
    const Module* before = holding(module.codeStart);
    return module.codeEnd == 0 || (mayBeMistaken && (before == nullptr || before->path != module.path));
  });
  if (!mayBeMistaken) loads_ = loads;
  std::ranges::sort(loaded, {}, &Module::codeStart);
  modules_ = std::move(loaded);
  return true;
}

const Module* OwnAddressSpace::holding(uint64_t address) {
  const auto after = std::ranges::upper_bound(modules_, address, {}, &Module::codeStart);
  return after != modules_.begin() && address < std::prev(after)->codeEnd ? &*std::prev(after) : nullptr;
}

}  // namespace framescope::stacks
