#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries into a folder, for cmake/aarch64-linux-gnu.cmake: arm_sysroot.sh FOLDER
# It installs nothing, and leaves this machine's package lists as they are.
set -euo pipefail
sysroot=$(realpath -m "${1:?name the folder}")
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$sysroot" "$state"/{lists,archives}/partial
touch "$state/status"

apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$state/lists" -o Dir::State::Status="$state/status" -o Dir::Cache="$state"
    -o Debug::NoLocking=true)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y libc6-dev libstdc++6 \
    libfftw3-dev libgsl-dev liberfa-dev libisal-dev libhwy-dev libfmt-dev nlohmann-json3-dev zlib1g-dev
for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done

# Links to absolute paths would lead out of the folder.
find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
[[ -e $sysroot/lib ]] || ln -s usr/lib "$sysroot/lib"
