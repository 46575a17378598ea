#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing: packages.sh build|test|lint|libraries|windows|wine|kernels...
set -euo pipefail

build=(
    g++ cmake ninja-build pkg-config
    libfftw3-dev libgsl-dev liberfa-dev libisal-dev libhwy-dev libfmt-dev nlohmann-json3-dev zlib1g-dev
    ocl-icd-opencl-dev libvkfft-dev libclfft-dev
    libboinc-app-dev
)
test=(
    catch2 python3 python3-dev python3-venv
    pocl-opencl-icd oclgrind
    boinc-client iproute2
    mpich qemu-user
)
lint=(git clang-format clang-tidy)
libraries=(nasm dpkg-dev catch2 zip)
windows=(g++-mingw-w64-x86-64-posix)
wine=(wine wine64)
kernels=(cmake clang-15 rocm-device-libs libclang-cpp14)

missing=()
for set in "$@"; do
    declare -n names=$set
    for name in "${names[@]}"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
    done
done
((${#missing[@]})) || exit 0

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so the build expects this system's versions of: ${missing[*]}" >&2
    exit 0
fi
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
# Debian 13 has no Oclgrind. Its test then reports a skip.
apt-cache show oclgrind >/dev/null 2>&1 || mapfile -t missing < <(printf '%s\n' "${missing[@]}" | grep -vx oclgrind)
echo "Installing ${missing[*]}"
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
