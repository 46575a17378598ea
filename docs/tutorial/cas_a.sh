#!/usr/bin/env bash
# A small search for Cassiopeia A, from a budget to upper limits. Run it in an empty folder, with cwsearch on PATH.
# Usage: cas_a.sh [BUDGET [OPTIONS_OF_SENSITIVITY...]]
set -euo pipefail

# 1. Twenty days of data. Each detector is off for some hours of each day. H1 has two lines, and both have the star.
start=1368975618
seq 0 959 | awk -v start=$start '$1 % 53 < 42 { print start + 1800 * $1 }' >H1.times
seq 0 959 | awk -v start=$start '$1 % 61 > 13 { print start + 1800 * $1 }' >L1.times
star="{Alpha=6.1237704;Delta=1.0264578;Freq=150.13;f1dot=-4e-9;f2dot=4e-19;refTime=$start;h0=4e-25;cosi=0.6;psi=0.3}"
line() { echo "{Alpha=4.7124;Delta=1.1617;Freq=$1;refTime=$start;h0=$2;cosi=1}"; }
data=(--sqrtSX=1e-23 --fmin=149.8 --Band=0.9 --outSFTdir=.)
cwsearch simulate "${data[@]}" --IFOs=H1 --timestampsFiles=H1.times --randSeed=1 \
    --injectionSources="$star,$(line 150.275 5e-24),$(line 150.425 2e-24)"
cwsearch simulate "${data[@]}" --IFOs=L1 --timestampsFiles=L1.times --randSeed=2 --injectionSources="$star"

# 2. What to search. The star's age of 330 years gives the spin-downs.
cat >ranges.cfg <<END
DataFiles1 = *.sft
skyRegion = "(6.1237704,1.0264578)"
refTime = $start
Freq = 150
FreqBand = 0.5
spindownAge = 1.04e10
toplist-band = 0.05
nCand1 = 20
END

# 3. The deepest search for the budget, and what it should reach.
cwsearch sensitivity @ranges.cfg --budget="${1:-20s}" "${@:2}" -o search.cfg
cwsearch sensitivity @search.cfg

# 4. The search.
cwsearch search @search.cfg -o toplist.dat

# 5. Which candidates behave as signals.
cwsearch follow-up toplist.dat -o signals.dat

# 6. The amplitudes that the search excludes, and a page that shows it all.
cwsearch upper-limits toplist.dat --distance=3.3 -o limits.dat
cwsearch report toplist.dat --limits=limits.dat
