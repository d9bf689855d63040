#!/usr/bin/env bash
# Fills a folder with a Node-API runtime for musl. Debian and conda-forge have no Node for it, but Bun's
# makers publish a build. That needs a C++ library for musl, which is linked here from GCC's archive.
set -euo pipefail
folder=$1
[ -e "$folder/libstdc++.so.6" ] && exit

mkdir -p "$folder"
cd "$folder"
tar xzf "$(npm pack --silent @oven/bun-linux-x64-musl@1.5.0)" --strip-components=2 package/bin/bun
rm ./*.tgz
mapfile -t wanted < <(nm --dynamic --undefined-only bun | sed -nE 's/.* ((_Z|__cxa|__once|_Unwind)[^@]*).*/-Wl,-u,\1/p')
# The archive asks for these five of glibc's own. Bun's part of it reads only the first.
gcc -shared -fPIC -nodefaultlibs -o libstdc++.so.6 -x c - -x none "${wanted[@]}" \
  "$(g++ -print-file-name=libstdc++.a)" "$(gcc -print-file-name=libgcc_eh.a)" "$(gcc -print-file-name=libgcc.a)" <<'END'
char __libc_single_threaded, arc4random, __cxa_thread_atexit_impl, __strftime_l, _dl_find_object;
END
