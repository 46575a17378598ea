#!/usr/bin/env bash
# Builds the third-party libraries of a portable cwsearch from Debian's or Ubuntu's source packages:
#   static_libraries.sh windows|linux FOLDER
# The folder is for cmake/x86_64-w64-mingw32.cmake or cmake/x86_64-conda-linux-gnu.cmake. What it has is not built twice.
set -euo pipefail
shopt -s extglob
system=${1:?name the system} sysroot=$(realpath -m "${2:?name the folder}")
optimise=-O2
case $system in
windows) host=x86_64-w64-mingw32 tools=x86_64-w64-mingw32 compiler=x86_64-w64-mingw32-gcc-posix packages=(windows) ;;
linux) host=x86_64-conda-linux-gnu tools=$sysroot/tools/bin/$host compiler="$tools-gcc" packages=() ;;
*) echo "The system must be windows or linux." >&2 && exit 2 ;;
esac
"$(dirname "$0")/packages.sh" build libraries "${packages[@]}"
toolchain=$(realpath "$(dirname "$0")/../cmake/$host.cmake")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$sysroot"/{include,lib/pkgconfig,share/cmake,licences,recipes} "$work"/{lists/partial,sources}

apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources" -o Dir::Cache="$work"
    -o Dir::State::Lists="$work/lists" -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true)
list_source_packages() {
    local file
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [[ -f $file ]] && grep -qE '(debian|ubuntu)-(archive-)?keyring|\.(debian\.org|ubuntu\.com)' "$file" || continue
        sed -E '/^deb-src /d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$work/sources/${file##*/}"
    done
    "${apt[@]}" update
}

# with_cmake FOLDER OPTION...
with_cmake() {
    CWSEARCH_SYSROOT=$sysroot cmake -S "$1" -B built -G Ninja --toolchain "$toolchain" --fresh \
        -DCMAKE_INSTALL_PREFIX="$sysroot" -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="$optimise -DNDEBUG" \
        -DCMAKE_TRY_COMPILE_TARGET_TYPE="${try_compile:-STATIC_LIBRARY}" -DBUILD_SHARED_LIBS=OFF \
        -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
    cmake --build built --parallel "$jobs" --target install
}

# archive NAME FLAG... <SOURCES: compiles C files into libNAME.a, for libraries whose own build is slow or needs more tools.
archive() {
    xargs -P "$jobs" -I{} "$compiler" "$optimise" -fPIC -w "${@:2}" -c {} -o {}.o
    rm -f "$sysroot/lib/lib$1.a"
    find . -name '*.c.o' -print0 | xargs -0 "$tools-ar" qcs "$sysroot/lib/lib$1.a"
}

# describe PACKAGE LIBRARY [FLAGS]: for pkg-config.
describe() {
    printf '%s\n' "Name: $1" "Description: $1" "Version: 0" "Cflags: -I\${pcfiledir}/../../include ${3-}" \
        "Libs: -L\${pcfiledir}/.. -l$2" >"$sysroot/lib/pkgconfig/$1.pc"
}

build_fftw3() {
    if [[ $system == linux ]]; then
        # The distribution's own archives ask nothing new of glibc, and take minutes to build.
        cp /usr/include/fftw3.h "$sysroot/include"
        cp /usr/lib/x86_64-linux-gnu/libfftw3{,f}.a "$sysroot/lib"
        describe fftw3 fftw3 && describe fftw3f fftw3f
        return
    fi
    # Its CMake file would compile everything for the newest instruction set, and not only the code that it picks by CPU.
    sed -i -E '/PRIVATE \$\{(SSE2?|AVX2?|FMA)_FLAG\}/d' CMakeLists.txt
    cat >>CMakeLists.txt <<'CMAKE'
set_source_files_properties(${fftw_dft_simd_avx_SOURCE} ${fftw_rdft_simd_avx_SOURCE} PROPERTIES COMPILE_OPTIONS -mavx)
CMAKE
    local options=(-DBUILD_TESTS=OFF -DDISABLE_FORTRAN=ON -DCMAKE_C_FLAGS=-DWITH_OUR_MALLOC) try_compile=EXECUTABLE
    with_cmake . "${options[@]}" -DENABLE_FLOAT=ON -DENABLE_SSE2=ON -DENABLE_AVX=ON
    # Only the simulation uses double precision.
    optimise=-O1 with_cmake . "${options[@]}"
}

build_highway() {
    with_cmake . -DBUILD_TESTING=OFF -DHWY_ENABLE_{TESTS,EXAMPLES,CONTRIB}=OFF
}

build_fmtlib() { with_cmake . -DFMT_TEST=OFF -DFMT_DOC=OFF; }

build_zlib() {
    printf '%s\n' *.c | archive z -DHAVE_UNISTD_H
    cp zlib.h zconf.h "$sysroot/include"
}

build_erfa() {
    printf '#include "%s"\n' src/!(t_*|erfaversion).c >all.c
    archive erfa <<<all.c
    cp src/erfa*.h "$sysroot/include"
    describe erfa erfa
}

build_libisal() {
    local arch=()
    [[ $system == linux ]] || arch=(arch=mingw)
    make -f Makefile.unx -j "$jobs" "${arch[@]}" host_cpu=x86_64 CC="$compiler" AS=nasm D=NDEBUG units='crc igzip' lib
    cp bin/isa-l.a "$sysroot/lib/libisal.a"
    cp -rT include "$sysroot/include/isa-l"
    describe libisal isal
}

# Every source that its makefiles list, in a fraction of the time that libtool takes. No inner loop of ours calls GSL.
build_gsl() {
    mkdir -p gsl
    cp gsl_*.h !(gsl)/gsl_*.h gsl
    printf '%s\n' '#define HAVE_INLINE 1' '#define RETURN_IF_NULL(x) if (!x) { return; }' '#define GSL_COERCE_DBL(x) (x)' \
        '#define DISCARD_POINTER(p) (void)(p)' '#define HAVE_DECL_IS'{FINITE,INF,NAN}' 1' >config.h
    local folder
    for folder in */; do
        [[ -f $folder/Makefile.am ]] || continue
        sed -z 's/\\\n//g' "$folder/Makefile.am" | sed -n 's/^lib.*_la_SOURCES *=//p' | xargs -rn 1 | sed -n "/\.c$/s|^|$folder|p"
    done | optimise=-O0 archive gsl -I.
    cp -r gsl "$sysroot/include"
    describe gsl gsl
}

# With the headers of OpenCL and VkFFT. The loader comes with each GPU's driver.
build_clfft() {
    cp -r /usr/include/{CL,vkFFT*} "$sysroot/include"
    local loader=$sysroot/tools/lib/libOpenCL.so flags='-w -fpermissive'
    if [[ $system == windows ]]; then
        loader=$sysroot/lib/libOpenCL.a flags+=" -DUNICODE -D_UNICODE -I$PWD/spelling"
        printf '%s\n' 'LIBRARY OpenCL.dll' EXPORTS >OpenCL.def
        grep -oE '^cl[A-Z][A-Za-z0-9]+' /usr/include/CL/cl.h | sort -u >>OpenCL.def
        "$tools-dlltool" -d OpenCL.def -l "$loader"
        mkdir spelling
        echo '#include <windows.h>' | tee spelling/{Windows,SDKDDKVer}.h
    fi
    # Like VkFFT, it only writes kernel source.
    optimise=-O0 with_cmake src -DBUILD_{CLIENT,TEST,LOADLIBRARIES,EXAMPLES,CALLBACK_CLIENT}=OFF -DSUFFIX_LIB= \
        -D{OpenCL_INCLUDE_DIR,OPENCL_INCLUDE_DIRS}="$sysroot/include" -D{OpenCL_LIBRARY,OPENCL_LIBRARIES}="$loader" \
        -DCMAKE_CXX_FLAGS="$flags"
    find built -name libclFFT.a -exec cp {} "$sysroot/lib" ';'
    describe clFFT clFFT -DCLFFT_STATIC
}

# Libraries that are only headers are copied, since beside /usr/include's they would find Linux's own.
cp -ru /usr/include/{nlohmann,catch2} "$sysroot/include"
cp -ru /usr/share/cmake/nlohmann_json "$sysroot/share/cmake"
# The tests can use only Catch2's version 2 here, which is one header.
mkdir -p "$sysroot/share/cmake/Catch2"
echo "add_library(Catch2::Catch2 INTERFACE IMPORTED)
target_include_directories(Catch2::Catch2 INTERFACE [[$sysroot/include]])" >"$sysroot/share/cmake/Catch2/Catch2Config.cmake"
if [[ $system == linux && ! -x $compiler ]]; then
    # CUDA 12 is the last that compiles for Pascal and Volta.
    micromamba create -q -y -p "$sysroot/tools" -c conda-forge gxx_linux-64=13 sysroot_linux-64=2.28 ocl-icd patchelf \
        python=3.12 pip cuda-version=12 cuda-nvcc cuda-cudart-static libcufft-dev
fi

# The notices of what is not built below. Debian's refer to the common licences for their full text.
notices=(nlohmann-json3-dev libvkfft-dev opencl-c-headers gcc-12-base)
[[ $system == linux ]] || notices+=(mingw-w64-common)
for package in "${notices[@]}"; do cp "/usr/share/doc/$package/copyright" "$sysroot/licences/$package.txt"; done
cp -rL /usr/share/common-licenses "$sysroot/licences"
if [[ $system == linux && ! -e $sysroot/licences/cuda-runtime.txt ]]; then
    package=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$sysroot"/tools/conda-meta/cuda-cudart-static_*.json)
    cp "$package"/info/licenses/LICENSE* "$sysroot/licences/cuda-runtime.txt"
fi

for package in fmtlib highway erfa libisal gsl zlib fftw3 clfft; do
    recipe=$(declare -f "build_$package")
    [[ $recipe != "$(cat "$sysroot/recipes/$package" 2>/dev/null)" ]] || continue
    [[ -n $(ls "$work/sources") ]] || list_source_packages
    echo "Building $package for $system."
    (
        trap '(($? == 0)) || tail -n 30 "$work/log" >&3' EXIT
        cd "$work"
        "${apt[@]}" source "$package"
        cd "$package"-*/
        "build_$package"
        cp debian/copyright "$sysroot/licences/$package.txt"
    ) 3>&2 >"$work/log" 2>&1
    echo "$recipe" >"$sysroot/recipes/$package"
done
