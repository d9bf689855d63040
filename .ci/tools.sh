#!/usr/bin/env bash
# Installs the real tools that the tests and linters use, and puts them on PATH:
#   source .ci/tools.sh
# It needs Debian or Ubuntu on x64, root or sudo, and micromamba. What is installed already is left alone.

framescope_install_from_debian() {
  local as_root=() missing=() package
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  for package in g++ make cmake python3 procps util-linux linux-perf strace libpfm4 doctest-dev \
    libpapi-dev libjemalloc2 musl qemu-system-arm cpio chromium ffmpeg libvips-tools tmux git jq debian-archive-keyring; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    # One unreachable source of the machine's own must not stop us.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
}

framescope_install_from_conda() {
  local tools=$1 name packages
  while read -r name packages; do
    [ -e "$tools/$name/.complete" ] && continue
    if ! command -v micromamba >/dev/null; then
      echo "micromamba is needed to install $packages from conda-forge. Put it on PATH." >&2
      return 1
    fi
    rm -rf "${tools:?}/$name"
    # shellcheck disable=SC2086 # a list of words
    micromamba create -qy -p "$tools/$name" --override-channels -c conda-forge $packages </dev/null || return
    touch "$tools/$name/.complete"
  done <<'END'
nsight --no-deps nsight-compute=2026.1
clang clang-tools=22 clang-22
zig zig=0.15.2
pandas pandas scipy
node22 nodejs=22
node24 nodejs=24
node26 nodejs=26
ffmpeg ffmpeg=9
deno deno=2.8.0
go --no-deps go=1.22
perfetto --no-deps viztracer=0.17.1
END
}

framescope_install_tools() {
  local tools=$1 name
  # Each of the two keeps only one core busy, so they run side by side.
  (
    framescope_install_from_debian &
    framescope_install_from_conda "$tools"
    status=$?
    wait $! && exit "$status"
  ) || return

  # Bun's own build, because conda-forge's 1.3.11 crashes whenever a worker ends.
  if [ ! -e "$tools/bun/bun" ]; then
    mkdir -p "$tools/bun"
    (cd "$tools/bun" && tar xzf "$(npm pack --silent @oven/bun-linux-x64@1.5.0)" --strip-components=2 package/bin/bun && rm ./*.tgz) ||
      return
  fi

  mkdir -p "$tools/bin"
  ln -sf "$tools"/nsight/nsight-compute-*/host/target-linux-x64/nsys "$tools"/nsight/nsight-compute-*/ncu \
    "$tools"/clang/bin/clang-{tidy,format} "$tools/zig/bin/zig" "$tools/bin"
  for name in guest musl; do bash "$(dirname "${BASH_SOURCE[0]}")/$name.sh" "$tools/$name" || return; done
}

export FRAMESCOPE_TOOLS=${FRAMESCOPE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/framescope}
export PATH=$FRAMESCOPE_TOOLS/bin:$PATH
export FRAMESCOPE_PYTHON=$FRAMESCOPE_TOOLS/pandas/bin/python
framescope_install_tools "$FRAMESCOPE_TOOLS"
