#!/bin/sh
# Makes the SFTs in this folder, and prints LALPulsar's 2F in them:  sh make_two_f.sh > two_f.txt
set -eu
sky="--Alpha=2.2 --Delta=-0.8"
amplitude="--h0=3e-24 --cosi=0.3 --psi=0.4"
lalpulsar_Makefakedata_v5 --IFOs=H1,L1 --sqrtSX=1e-23,2e-23 --startTime=1238166018 --duration=36000 --Tsft=1800 \
    --fmin=99.95 --Band=0.1 --randSeed=1 --outSingleSFT --outSFTdir=. --outLabel=reference \
    --injectionSources="{Alpha=2.2;Delta=-0.8;Freq=100;f1dot=-1e-9;refTime=1238166018;h0=3e-24;cosi=0.3;psi=0.4}"

# Prints: frequency, asini, 1 if the noise level is assumed, 2F, 2F in H1, 2F in L1.
two_f() {
    printf '%s %s %s ' "$1" "$2" "$3"
    frequency=$1
    shift 3
    lalpulsar_ComputeFstatistic_v2 --DataFiles='*.sft' $sky --Freq="$frequency" --f1dot=-1e-9 --f2dot=1e-16 \
        --f3dot=1e-21 --refTime=1238166018 --FstatMethod=DemodGeneric --Dterms=8 --outputSingleFstats \
        --outputFstat=fstat.tmp "$@" >&2
    awk '!/^%/ { print $(NF-2), $(NF-1), $NF }' fstat.tmp
    rm fstat.tmp
}
for frequency in 100 100.00002 100.0007 99.9991; do
    two_f $frequency 0 0
    two_f $frequency 0 1 --assumeSqrtSX=1e-23,2e-23
    two_f $frequency 0.02 1 --assumeSqrtSX=1e-23,2e-23 --orbitasini=0.02 --orbitPeriod=90000 \
        --orbitTp=1238100000 --orbitArgp=1 --orbitEcc=0.3
done
printf '# lalpulsar_PredictFstat: '
lalpulsar_PredictFstat --DataFiles='*.sft' $sky $amplitude --Freq=100 --assumeSqrtSX=1e-23,2e-23
