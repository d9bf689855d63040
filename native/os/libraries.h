#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace framescope::os {

// An addon or a shared library that has been loaded. It stays valid after it is unloaded, and points into nothing.
struct Library {
  std::string path;
  std::string name;             // of its npm package, or else of its file
  std::set<std::string> needs;  // the paths of the libraries that were loaded for it, and its own

  [[nodiscard]] bool includes(const Library* other) const { return other != nullptr && needs.contains(other->path); }
};

// Null for the program and its own dependencies, for framescope, and for a path that is not loaded.
const Library* libraryAt(const std::string& path);

// The nearest such library on the calling thread's stack.
const Library* callingLibrary();

// `@img/sharp` for …/node_modules/@img/sharp-linux-x64/lib/sharp-linux-x64.node.
std::string nameOfLibrary(const std::string& path);

}  // namespace framescope::os
