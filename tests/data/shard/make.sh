#!/bin/sh
# Made the shards of format 1 in this folder, and the same search run whole. Later versions must still merge them.
set -eu
search() {
    cwsearch search --DataFiles1='../timing/*.sft' --tStack=18000 --nStacksMax=2 --skyRegion='(2.2,-0.8)' --Freq=99.999 \
        --FreqBand=0.002 --dFreq=1e-5 --toplist-band=0.001 --f1dot=-2e-9 --f1dotBand=2e-9 --df1dot=1e-9 --assumeSqrtSX=1e-23,2e-23 \
        --nCand1=2 --backend=cpu -o sample "$@"
}
search --shard=0/2
search --shard=1/2
search
