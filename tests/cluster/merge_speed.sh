#!/usr/bin/env bash
# Times the merge of 100 and of 1,000 real shards of 10,000 candidates each: merge_speed.sh CWSEARCH
# It needs GNU time and 2 GB of temporary space.
set -euo pipefail
cwsearch=$(realpath "${1:?name the cwsearch to test}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$cwsearch" simulate --IFOs=H1,L1 --sqrtSX=1e-23 --startTime=1368975618 --duration=43200 --fmin=99.8 --Band=0.7 \
    --randSeed=1 --outSFTdir=.
for count in 100 1000; do
    seq "$count" | awk '{ print $1 / 200, 0.3 }' >sky.txt
    seq 0 $((count - 1)) | xargs -P "$(nproc)" -I {} "$cwsearch" search --DataFiles1='*.sft' --tStack=21600 \
        --nStacksMax=2 --skyGridFile=sky.txt --Freq=100 --FreqBand=0.3 --dFreq=2e-5 --computeBSGL --nCand1=10000 \
        --backend=cpu --threads=1 -o "part$count" --shard="{}/$count" 2>/dev/null
    du -ch "part$count".shard-* | tail -n 1
    env time -f "$count shards: %e s, of which %U s user and %S s system, in %M KiB" \
        "$cwsearch" merge -o merged "part$count.shard-*"
done
