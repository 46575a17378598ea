#!/usr/bin/env bash
# Builds cwsearch, hides a pulsar in simulated noise, finds it, and recovers its parameters. The files go to demo/.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build
cmake --preset release -DCWSEARCH_TESTS=OFF --log-level=WARNING
cmake --build --preset release --parallel "$(nproc)"
cwsearch=$PWD/build/release/cwsearch

mkdir -p demo
cp data/demo/* demo
cd demo
echo -e "\nHiding this pulsar in noise:"
grep -v '^#' pulsar.cfg
"$cwsearch" simulate @data.cfg
echo -e "\nSearching for it:"
"$cwsearch" search @search.cfg
echo -e "\nWriting demo/toplist.dat.html, to open in a browser:"
"$cwsearch" report toplist.dat --clusters=clusters.dat
echo -e "\nFollowing up the candidates, to recover the pulsar's parameters:"
"$cwsearch" follow-up toplist.dat -o signals.dat
"$cwsearch" report signals.dat
