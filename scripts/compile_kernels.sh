#!/usr/bin/env bash
# Compiles the OpenCL kernels for AMD's and Intel's GPUs, and fails if one does not compile or spills vector registers.
# It needs Debian 12 on x86-64, and no GPU. The assembly and the compilers' messages stay in build/kernels.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh kernels
mkdir -p build/kernels
cmake -DROOT="$PWD" -DOUTPUT=build/kernels/kernels.cl -P cmake/join_kernels.cmake
cd build/kernels
options=(-cl-std=CL1.2 -DCW_GROUP_SIZE=256)
status=0

# GCN 3 (RX 580), GCN 5 (Vega) and RDNA 2 (RX 6800)
for gpu in gfx803 gfx900 gfx1030; do
    clang-15 -x cl "${options[@]}" -D__OPENCL_VERSION__=120 -O3 -target amdgcn-amd-amdhsa -mcpu=$gpu \
        --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode -S kernels.cl -o $gpu.s
    awk -v gpu=$gpu '
        /^    \.name:/ { name = $2 }
        /^    \.private_segment_fixed_size:/ { scratch = $2 }
        /^    \.vgpr_count:/ { registers = $2 }
        /^    \.vgpr_spill_count:/ {
            printf "%-8s %-22s %3d registers, %4d bytes of scratch%s\n", gpu, name, registers, scratch, $2 ? ", SPILLS " $2 : ""
            kernels++; spills += $2
        }
        END { exit !kernels || spills }' $gpu.s || status=1
done

# Intel's compiler is only unpacked, since installing it would add an OpenCL driver to this machine.
if [[ ! -x intel/usr/bin/ocloc ]]; then
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
        intel-opencl-icd libigdgmm12 libigc1 libigdfcl1 libopencl-clang14 libllvmspirvlib14
    for package in *.deb; do dpkg-deb --extract "$package" intel && rm "$package"; done
fi
# Gen 9 (HD 530), Xe (Iris Xe) and Arc
for gpu in skl tgllp dg2-g10; do
    LD_LIBRARY_PATH=$PWD/intel/usr/lib/x86_64-linux-gnu:$PWD/intel/usr/lib \
        intel/usr/bin/ocloc compile -file kernels.cl -device $gpu -options "${options[*]}" >$gpu.log 2>&1 ||
        { cat $gpu.log && exit 1; }
    if grep -i spill $gpu.log | sed "s/^/$gpu SPILLS: /"; then status=1; else echo "$gpu: no kernel spills"; fi
done
exit $status
