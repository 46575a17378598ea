# shellcheck shell=bash
# What the runs under real launchers share. Each takes the path of cwsearch as its first argument.
set -euo pipefail

# The script starts again with a network of its own, which has only loopback, and with processes of its own, which all
# end with it. Where the system forbids that, the test is skipped.
if [[ -z ${CWSEARCH_TEST_FOLDER-} ]]; then
    isolated=(unshare --net --uts --pid --mount-proc --kill-child)
    ((EUID == 0)) || isolated+=(--map-root-user)
    "${isolated[@]}" true || exit 77
    CWSEARCH_TEST_FOLDER=$(mktemp -d)
    export CWSEARCH_TEST_FOLDER
    trap 'rm -rf "$CWSEARCH_TEST_FOLDER"' EXIT
    "${isolated[@]}" bash "$0" "$@"
    exit
fi
PATH=$PATH:/usr/sbin:/sbin
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, the resolver takes the machine to have no IPv4.
ip address add 127.0.0.2/8 dev lo

scratch=$CWSEARCH_TEST_FOLDER
work="$scratch/Ann's \"first\" \$run"
mkdir "$work"
cwsearch=$work/cwsearch
cp "${1:?name the cwsearch to test}" "$cwsearch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# wait_for SECONDS COMMAND...
wait_for() {
    local limit=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < limit)) || fail "waited in vain for: ${*:2}"
        sleep 0.05
    done
}

# prepare SPIN_DOWN_BAND: writes SFTs and search.cfg, and runs the search whole. Its time grows with the band.
prepare() {
    cd "$work"
    mkdir "the 'data'"
    "$cwsearch" simulate --IFOs=H1,L1 --sqrtSX=1e-23 --startTime=1368975618 --duration=345600 --fmin=99.5 --Band=3.5 \
        --randSeed=1 --outSFTdir="the 'data'"
    printf '1 0.2\n3 -0.5\n' >"sky points.txt"
    cat >search.cfg <<EOF
DataFiles1 = "the 'data'/*.sft"
skyGridFile = "sky points.txt"
tStack = 86400
nStacksMax = 4
Freq = 100
FreqBand = 2.5
dFreq = 1e-5
f1dot = -$1
f1dotBand = $1
df1dot = 1e-10
computeBSGL = true
getMaxFperSeg = true
SortToplist = 6
Fstar0sc = 20
nCand1 = 200
recalcToplistStats = true
backend = cpu
checkpoint-interval = 0.05
EOF
    "$cwsearch" search @search.cfg -o whole
}

rows_and_fingerprints() { grep -av -e '^%% argv' -e '^%% device' -- "$1"; }

require_whole() {
    local list
    for list in "" -BSGLtL -BtSGLtL; do
        cmp <(rows_and_fingerprints "$work/whole$list") <(rows_and_fingerprints "$1$list") ||
            fail "$1$list is not the whole search's"
    done
    echo "The merged result is the whole search's."
}

# kill_shard I: kills the process that holds shard I's lock, if that shard has a checkpoint by now.
kill_shard() {
    local descriptor lock process
    descriptor=$(find /proc/[0-9]*/fd -lname "*.shard-$1-of-*.checkpoint.lock" -print -quit 2>/dev/null || true)
    lock=$(readlink "$descriptor") && [[ -e ${lock%.lock} ]] || return
    process=${descriptor#/proc/}
    kill -KILL "${process%%/*}" && echo "Killed shard $1 in mid-run."
}
