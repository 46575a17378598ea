# shellcheck shell=bash
# What the tests of an installed cwsearch share.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# finds_the_pulsar DEMO_FOLDER CWSEARCH [SEARCH_OPTIONS...]: leaves the demo's files in the working folder.
finds_the_pulsar() {
    cp "$1"/* .
    "$2" simulate @data.cfg
    "$2" search @search.cfg "${@:3}" 2>&1 | tee search.log
    # An offset in the sky makes up for one of 0.1 mHz.
    grep -q 'Loudest candidate: 150\.031[5-8]' search.log
}

# demo_runs DEMO_FOLDER CWSEARCH: that, and the demo's other steps.
demo_runs() {
    finds_the_pulsar "$@"
    "$2" report toplist.dat --clusters=clusters.dat
    "$2" follow-up toplist.dat -o signals.dat
    "$2" report signals.dat
    awk '!/^%/ { found = ($1 - 150.0317) ^ 2 < 1e-4 ^ 2; exit } END { exit !found }' signals.dat
}

# build_example SOURCE_FOLDER CMAKE_OPTIONS...
build_example() {
    cmake -S "$1" -B "$scratch/example" -G Ninja --log-level=WARNING "${@:2}"
    cmake --build "$scratch/example" --parallel "$(nproc)"
}

# example_finds_the_pulsar [COMMAND...]: in the folder of the demo's files. By default it runs the C++ example.
example_finds_the_pulsar() {
    "${@:-$scratch/example/follow_up}" 2>/dev/null | tee example.log
    awk '/^Candidate/ { near = ($2 - 150.0317) ^ 2 < 2e-4 ^ 2 } END { exit !near }' example.log
    awk '/^Coherent 2F/ { found = $NF > 100 } END { exit !found }' example.log
}
