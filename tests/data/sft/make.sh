#!/bin/sh
# Makes the files in this folder with LALPulsar 7.1.1. Run it here, with LALPulsar's programs on PATH.
set -eu

# Two SFTs of noise, whole and cut into two bands, and LALPulsar's own listing of the second one's first bins.
lalpulsar_Makefakedata_v5 --IFOs=H1 --sqrtSX=1e-23 --startTime=1000000000.25 --duration=120 --Tsft=60 \
    --fmin=100 --Band=1 --SFTWindowType=tukey --SFTWindowParam=0.5 --randSeed=1 --outSFTdir=. --outLabel=whole
lalpulsar_splitSFTs -fs 100 -fe 100.8 -fb 0.4 -fx 0.1 -n . -- H-*.sft
mv H-*_whole-*.sft whole.sft
piece=0
for file in H-*.sft; do
    piece=$((piece + 1))
    mv "$file" "piece$piece.sft"
done
lalpulsar_dumpSFT --SFTfiles=whole.sft --dataOnly | grep '^ *100' | tail -n 60 | head -n 5 > bins.txt

# Signals without noise. The wide band keeps LALPulsar's aliasing out of the bins that are stored.
signal() {
    name=$1
    shift
    mkdir wide narrow
    lalpulsar_Makefakedata_v5 --IFOs=L1 --startTime=1200000000 --duration=5400 --fmin=290 --Band=20 \
        --outSFTdir=wide --sourceDeltaT=1 --injectionSources="$name.txt" "$@"
    lalpulsar_splitSFTs -fs 299.9 -fe 300.1 -fb 0.2 -n narrow -- wide/*.sft
    mv narrow/*NBF0299*.sft "$name.sft"
    rm -r wide narrow
}
signal isolated
signal binary --SFTWindowType=hann
signal transient --SFTWindowType=tukey --SFTWindowParam=0.25
