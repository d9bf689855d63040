#!/usr/bin/env bash
# Fills a folder with an arm64 kernel and a root file system that has Node, for QEMU to boot.
# It also gets an arm64 build of FFmpeg's filters, whose tables the tests read.
# The packages are Debian trixie's, from the mirror that this machine uses. Nothing is installed.
set -euo pipefail
guest=$1
[ -e "$guest/base.cpio" ] && [ -e "$guest/libavfilter.so" ] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$guest" "$work"/{lists/partial,cache/archives/partial,root,kernel}
touch "$work/status"
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
if [ -z "$mirror" ]; then
  echo 'The guest needs a Debian mirror among the apt sources, and their lists (apt-get update).' >&2
  exit 1
fi
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
private=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "Dir::State::Lists=$work/lists"
  -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work/cache" -o APT::Architecture=arm64 -o APT::Architectures=arm64
  -o APT::Sandbox::User=root -o Acquire::Languages=none)

apt-get "${private[@]}" -qq update
apt-get "${private[@]}" -qq install --download-only --no-install-recommends nodejs busybox-static libpfm4 >/dev/null
for package in "$work"/cache/archives/*.deb; do dpkg-deb -x "$package" "$work/root"; done
kernel=$(apt-cache "${private[@]}" depends linux-image-cloud-arm64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
(cd "$work/kernel" && apt-get "${private[@]}" -qq download "$kernel")
dpkg-deb --fsys-tarfile "$work"/kernel/*.deb | tar -x -C "$work/kernel" --wildcards '*/vmlinuz-*'
cp "$(find "$work/kernel" -type f -name 'vmlinuz-*' | sed -n 1p)" "$guest/vmlinuz"
(cd "$work" && apt-get "${private[@]}" -qq download libavfilter10 && dpkg-deb -x libavfilter10*.deb filters)
cp "$work"/filters/usr/lib/*/libavfilter.so.10 "$guest/libavfilter.so"

cd "$work/root"
rm -rf usr/share/{doc,man,locale} usr/lib/*/gconv
ln -s usr/lib usr/bin .
find . | cpio --quiet -o -H newc >"$work/base.cpio"
mv "$work/base.cpio" "$guest/base.cpio"
