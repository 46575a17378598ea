#!/usr/bin/env bash
# Writes the release files to dist/: release.sh [linux] [windows]
# Linux gets a tarball and a wheel that need only glibc 2.28, and Windows a zip. It needs Debian 12 on x86-64, and
# micromamba. BOINC_FOR_LINUX and BOINC_FOR_WINDOWS may each name a prefix with BOINC's static libraries for that system.
set -euo pipefail
boinc_for_linux=${BOINC_FOR_LINUX:+$(realpath "$BOINC_FOR_LINUX")}
boinc_for_windows=${BOINC_FOR_WINDOWS:+$(realpath "$BOINC_FOR_WINDOWS")}
cd "$(dirname "$0")/.."
version=$(sed -n 's/^project(cwsearch VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
dist=$PWD/dist

# configure SYSTEM TOOLCHAIN BOINC_PREFIX OPTION...
configure() {
    local boinc=OFF
    [[ -z $3 ]] || boinc=ON
    cmake --preset release -B "build/$1" --toolchain "$PWD/cmake/$2.cmake" --log-level=WARNING -Wno-dev --no-warn-unused-cli \
        -DCWSEARCH_TESTS=OFF -U 'BOINC_*' -DCWSEARCH_BOINC=$boinc -DBOINC_PREFIX="$3" "${@:4}"
}

# add_notices_and_boinc PREFIX [BOINC_PROGRAM]
add_notices_and_boinc() {
    cp -r "$CWSEARCH_SYSROOT/licences" "$1/share/doc/cwsearch"
    [[ -n ${2-} ]] || return 0
    cp "$2" "$1/bin"
    mkdir "$1/share/cwsearch/boinc"
    find boinc -maxdepth 1 -type f -exec cp -t "$1/share/cwsearch/boinc" {} +
    cp /usr/share/doc/libboinc-app-dev/copyright "$1/share/doc/cwsearch/licences/boinc.txt"
}

# finish_binaries SEARCH_PATH FILE...: the path replaces the compiler's own folder. It stays an RPATH, as
# python/CMakeLists.txt explains.
finish_binaries() {
    local file
    for file in "${@:2}"; do
        [[ ! -L $file ]] || continue
        strip --strip-unneeded "$file"
        "$CWSEARCH_SYSROOT/tools/bin/patchelf" --force-rpath --set-rpath "$1" "$file"
    done
}

release_wheel() {
    local python=$CWSEARCH_SYSROOT/tools/bin/python unpacked=$stage/cwsearch-$version
    "$python" -m pip install -q --root-user-action=ignore wheel scikit-build-core 'nanobind>=3,<4'
    "$python" -m pip wheel -q --no-deps --no-build-isolation -w "$stage" -Cbuild-dir=build/linux \
        -Ccmake.define.CMAKE_TOOLCHAIN_FILE="$PWD/cmake/x86_64-conda-linux-gnu.cmake" .
    "$python" -m wheel unpack -d "$stage" "$stage"/*.whl
    # The second folder is where `pip install nvidia-cufft-cu12` puts cuFFT.
    finish_binaries "\$ORIGIN:\$ORIGIN/../nvidia/cufft/lib" "$unpacked"/cwsearch/{cwsearch*,*.so*}
    local info=$unpacked/cwsearch-$version.dist-info
    cp -r "$CWSEARCH_SYSROOT"/licences/* "$info/licenses"
    cp "$CWSEARCH_SYSROOT"/tools/lib/python3.12/site-packages/nanobind-*.dist-info/licenses/LICENSE "$info/licenses/nanobind.txt"
    sed -n '1,/\*\//p' "$("$python" -m nanobind --cmake_dir)"/../ext/robin_map/include/tsl/robin_map.h >"$info/licenses/robin-map.txt"
    sed -i 's/^\(Tag: .*\)-linux_x86_64/\1-manylinux_2_28_x86_64/' "$info/WHEEL"
    "$python" -m wheel pack -d "$dist" "$unpacked"
}

release_linux() {
    local name=cwsearch-$version-linux-x86_64
    release_wheel
    # The wheel's build folder serves again, so little is compiled twice.
    configure linux x86_64-conda-linux-gnu "$boinc_for_linux" -DCWSEARCH_PYTHON=OFF -DCMAKE_INSTALL_PREFIX=/usr/local
    cmake --build build/linux
    cmake --install build/linux --prefix "$stage/$name" >/dev/null
    add_notices_and_boinc "$stage/$name" "${boinc_for_linux:+build/linux/cwsearch-boinc}"
    finish_binaries "\$ORIGIN" "$stage/$name"/{bin/*,lib/*.so*,libexec/cwsearch/*}
    tar -czf "$dist/$name.tar.gz" -C "$stage" --owner=0 --group=0 "$name"
}

release_windows() {
    local name=cwsearch-$version-windows-x86_64
    configure windows x86_64-w64-mingw32 "$boinc_for_windows"
    cmake --build build/windows --target cwsearch ${boinc_for_windows:+cwsearch-boinc}
    mkdir -p "$stage/$name/bin"
    cp build/windows/cwsearch{,-opencl}.exe "$stage/$name/bin"
    cmake --install build/windows --prefix "$stage/$name" --component manual >/dev/null
    add_notices_and_boinc "$stage/$name" "${boinc_for_windows:+build/windows/cwsearch-boinc.exe}"
    x86_64-w64-mingw32-strip "$stage/$name"/bin/*
    rm -f "$dist/$name.zip"
    (cd "$stage" && zip -qr "$dist/$name.zip" "$name")
}

(($#)) || set -- linux windows
for system; do
    export CWSEARCH_SYSROOT=$PWD/build/$system-libraries
    scripts/static_libraries.sh "$system" "$CWSEARCH_SYSROOT"
    mkdir -p "$dist"
    "release_$system"
done
ls -l dist
