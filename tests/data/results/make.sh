#!/bin/sh
# Makes LALPulsar's results in this folder, with its programs on PATH.
# format1.dat came from cwsearch 0.1.0, with the options of gct.dat. Never remake it: later versions must read it.
set -eu
lalpulsar_Makefakedata_v5 --IFOs=H1,L1 --sqrtSX=1e-23 --startTime=1238166018 --duration=345600 --fmin=99.8 --Band=0.5 \
    --outSingleSFT --outSFTdir=. --randSeed=1 \
    --injectionSources='{Alpha=1;Delta=0.5;Freq=100.01;f1dot=-1e-10;h0=1e-24;cosi=0.5;refTime=1238166018}'
semicoherent() {
    lalpulsar_HierarchSearchGCT --DataFiles1='*.sft' --tStack=86400 --nStacksMax=4 --skyRegion='(1,0.5)' --gridType1=0 \
        --Freq=100 --FreqBand=0.02 --dFreq=5e-6 --f1dot -2e-10 --f1dotBand=2e-10 --df1dot=1e-10 --gammaRefine=3 \
        --refTime=1238166018 -n 4 "$@"
}
semicoherent --computeBSGL --Fstar0sc=20 --recalcToplistStats --fnameout=gct.dat
semicoherent --getMaxFperSeg --fnameout=gct-unwritten-columns.dat
lalpulsar_ComputeFstatistic_v2 --DataFiles='*.sft' --Alpha=1 --Delta=0.5 --Freq=100.0099 --FreqBand=0.0002 --dFreq=1e-6 \
    --f1dot=-1e-10 --NumCandidatesToKeep=4 --outputSingleFstats --outputFstat=cfs.dat
rm ./*.sft
