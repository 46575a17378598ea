#!/bin/sh
# Makes this folder's results with LALPulsar 7.1, from the SFTs in ../timing. Each NAME.options is an option file.
set -eu
wide="--Dterms=48"
for name in stepped resampled default-steps; do
    lalpulsar_ComputeFstatistic_v2 @$name.options --DataFiles='../timing/*.sft' --outputGrid=made
    sed -n '/^%% columns/,$p' made >$name.dat
done
lalpulsar_ComputeFstatistic_v2 @loudest.options --DataFiles='../timing/*.sft' --FstatMethod=DemodGeneric $wide --RngMedWindow=11 \
    --outputFstat=made --outputLoudest=made.loudest
sed -n '/^%% columns/,$p' made >loudest.dat
grep -v '^%' made.loudest >loudest.txt
lalpulsar_HierarchSearchGCT @segments.options --DataFiles1='../timing/*.sft' --FstatMethod=DemodGeneric $wide \
    --blocksRngMed=11 --fnameout=made
mv made_fstatVec1.dat segments.dat
rm made*
