#!/usr/bin/env bash
# Three shards under MPICH's mpiexec. One is killed, and the same command then finishes the search.
command -v mpiexec.mpich >/dev/null || exit 77
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"
prepare 3e-8

ranks=(mpiexec.mpich -launcher fork -n 3 "$cwsearch" search @search.cfg --shard=auto --threads=1 -o part)
"${ranks[@]}" &
wait_for 120 kill_shard 1
wait $! && fail "mpiexec did not report the killed rank"
"$cwsearch" merge -o merged part.shard-* 2>merge.log && fail "an unfinished search was merged"
grep 'Shard 1 of 3 is unfinished' merge.log

"${ranks[@]}" 2>resumed.log
grep "Resuming from 'part.shard-1-of-3.checkpoint" resumed.log
"$cwsearch" merge -o merged part.shard-*
require_whole merged
