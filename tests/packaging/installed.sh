#!/usr/bin/env bash
# Packs the tarball from a build folder, unpacks it elsewhere, and uses the program, its manual and the library.
build=${1:?name the build folder}
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"
here=$(realpath "$(dirname "$0")")
cpack -G TGZ --config "$build/CPackConfig.cmake" -B "$scratch/packed"
prefix="$scratch/Ann's programs"
mkdir "$prefix" "$scratch/demo"
tar -xf "$scratch"/packed/*.tar.gz -C "$prefix" --strip-components=1
cd "$scratch/demo"

ldd "$prefix/bin/cwsearch" | grep "liberfa.* => $prefix/"
# FFTW is a private copy.
test "$(nm -D "$prefix"/lib*/libcwsearch.so | grep -c fftw)" = 0
narrow=(--Freq=150.031 --FreqBand=0.001 --f1dot=-4e-10 --f1dotBand=2e-10 --nCand1=10)
finds_the_pulsar "$prefix/share/cwsearch/demo" "$prefix/bin/cwsearch" "${narrow[@]}"

# The first x86-64 processors had nothing beyond SSE2. Nehalem has SSE4.2, but no PCLMUL for checksums.
if [[ $(uname -m) == x86_64 ]] && command -v qemu-x86_64 >/dev/null; then
    for processor in qemu64,-pni Nehalem; do
        qemu-x86_64 -cpu $processor "$prefix/bin/cwsearch" search @search.cfg "${narrow[@]}" --backend=cpu \
            --skyRegion='(4.2757,0.727)' 2>&1 | grep 'Loudest candidate: 150\.031[67]'
    done
fi

for backend in "$build"/cwsearch-{cuda,opencl}; do
    [[ ! -e $backend || -x $prefix/libexec/cwsearch/${backend##*/} ]]
done
grep -q 'nCand1' "$prefix/share/man/man1/cwsearch.1"
# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/cwsearch"
COMP_WORDS=(cwsearch split -- search --nCand) COMP_CWORD=4 COMPREPLY=()
_cwsearch || true
[[ ${COMPREPLY[*]} == --nCand1= ]]

# The public headers include only each other and the standard library.
if grep -rh '#include' "$prefix/include" | grep -Ev '<[a-z_]+>|"cwsearch/'; then exit 1; fi
build_example "$prefix/share/doc/cwsearch/example" -DCMAKE_PREFIX_PATH="$prefix"
example_finds_the_pulsar

# A wrapper needs only the installation. It runs a shard of a task whose files are in another folder.
sfts=$(printf '%s;' ./*.sft)
(cd / && "$scratch/example/wrapper" "$scratch/demo" search @search.cfg "${narrow[@]}" --DataFiles1="$sfts" \
    --fnameout=task --shard=0/1)
"$prefix/bin/cwsearch" merge task.shard-0-of-1 -o task 2>&1 | grep 'Loudest candidate: 150\.031[5-8]'

rm -r "$scratch/example"
build_example "$here/released" -DCMAKE_PREFIX_PATH="$prefix"
# As today's example does, it searches the pulsar's position, since the sky and the frequency trade off.
sed -i 's/^skyRegion = .*/skyRegion = "(4.2757,0.7270)"/' search.cfg
example_finds_the_pulsar
