#!/usr/bin/env bash
# The Windows program under Wine, beside this machine's: beside_linux.sh CWSEARCH CWSEARCH_EXE
# Each accepts the other's SFTs, results, shards and checkpoints, in folders with awkward names.
# shellcheck source-path=SCRIPTDIR source=../packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"
# shellcheck source-path=SCRIPTDIR source=wine.sh
source "$(dirname "$0")/wine.sh"
linux=$(realpath "${1:?name cwsearch}")
windows=(wine "$(realpath "${2:?name cwsearch.exe}")")
demo=$(realpath "$(dirname "$0")/../../data/demo")
data="Żółć's 波 data"
mkdir -p "$scratch/$data"
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

agree() { "$linux" compare whole{,-BSGL} "$1"{,-BSGL} && "${windows[@]}" compare whole{,-BSGL} "$1"{,-BSGL}; }

"${windows[@]}" simulate --IFOs=H1,L1 --sqrtSX=1e-23 --startTime=1368975618 --duration=345600 --fmin=99.7 --Band=1.1 \
    --randSeed=1 --outSFTdir="$data" \
    --injectionSources='{Alpha=1; Delta=0.2; Freq=100.2; h0=2e-24; cosi=1; refTime=1368975618}'
for point in $(seq 0 35); do printf '%s 0.2\r\n' "$((1 + point / 10)).$((point % 10))"; done >"$data/sky.txt"
printf '%s\r\n' "DataFiles1 = \"$data/*.sft\"" "skyGridFile = \"$data/sky.txt\"" tStack=86400 nStacksMax=4 Freq=100 \
    FreqBand=0.5 dFreq=1e-5 f1dot=-1e-9 f1dotBand=1e-9 df1dot=1e-10 computeBSGL=true SortToplist=3 Fstar0sc=20 \
    nCand1=100 recalcToplistStats=true backend=cpu threads=1 >search.cfg
"$linux" search @search.cfg -o whole

echo "A drive letter, backslashes and two threads"
drive="Z:${scratch//\//\\}"
"${windows[@]}" search @search.cfg --DataFiles1="$drive\\$data\\*.SFT" -o "$drive\\$data\\结果" --threads=2 2>log
grep 'Loudest candidate: 100\.\(2000\|1999\)' log
agree "$data/结果"
! grep -q $'\r' log "$data/结果" || fail "a line ends in CR LF"
"${windows[@]}" report "$data/结果"

echo Shards
"$linux" search @search.cfg -o part --shard=0/2
"${windows[@]}" search @search.cfg -o part --shard=1/2
"$linux" merge -o merged part.shard-*
"${windows[@]}" merge -o merged-on-windows 'part.shard-*'
cmp merged merged-on-windows
agree merged
"${windows[@]}" compare --check part.shard-0-of-2

# interrupt NAME PROGRAM...: presses Ctrl-C once the search has a checkpoint.
interrupt() {
    env --default-signal "${@:2}" search @search.cfg -o "$1" --checkpoint-interval=0.01 &
    until [[ -e $1.checkpoint ]]; do kill -0 $! || fail "the search ended before it was stopped"; sleep 0.01; done
    kill -INT $!
    wait $! && fail "Ctrl-C did not stop the search"
    (($? == 6)) || fail "Ctrl-C gave another exit code than 6"
}

echo Checkpoints
interrupt from-windows "${windows[@]}"
"$linux" search @search.cfg -o from-windows 2>&1 | grep Resuming
agree from-windows
interrupt from-linux "$linux"
"${windows[@]}" search @search.cfg -o from-linux 2>&1 | grep Resuming
agree from-linux
[[ -z $(find . -name '.cwsearch-*' -o -name '*.lock' -o -name '*.checkpoint*') ]] || fail "files were left behind"

echo "The demo"
mkdir demo && cd demo
on_windows() { "${windows[@]}" "$@"; }
demo_runs "$demo" on_windows
echo "Windows and Linux agree."
