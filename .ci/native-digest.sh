#!/usr/bin/env bash
# Prints a digest of what the C++ linters and the platforms' tests depend on, apart from the TypeScript:
# the C++, the build scripts, the packages, those tests themselves, and the tools' versions.
set -euo pipefail
cd "$(dirname "$0")/.."
{
  node --version
  "${CXX:-c++}" --version
  uname -rm
  find .ci native scripts test/native test/platforms test/support binding.gyp CMakeLists.txt exports.map \
    package.json package-lock.json vitest.config.js -type f -exec sha256sum {} +
  find . \( -name node_modules -o -name build -o -name out -o -name .git \) -prune -o \
    \( -name '*.cc' -o -name '*.h' -o -name '.clang-*' \) -type f -exec sha256sum {} +
} | LC_ALL=C sort | sha256sum | cut -d' ' -f1
