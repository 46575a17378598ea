#!/bin/sh
# Makes this folder's results with LALPulsar 7.1, from the SFTs in ../timing. Each NAME.options is an option file.
set -eu
for name in rect exp regularised; do
    cat search.options $name.options >made.options
    lalpulsar_ComputeFstatistic_v2 @made.options --DataFiles='../timing/*.sft' --FstatMethod=DemodGeneric \
        --RngMedWindow=11 --outputTransientStats=made --outputTransientStatsAll=made.all --outputFstatAtoms=made
    sed -n '/^%% Freq\[Hz\]/,$p' made | tr -s ' ' >$name.dat
    sed -n '/^%% Freq\[Hz\]/,$p' made.all | tr -s ' ' >$name-all.dat
done
first=_tRef1238166018_RA2.2_DEC-0.8_Freq99.99995_f1dot-1e-09.dat
sed -n '/^%% tGPS/,$p' made$first >atoms$first
rm made*
