#!/usr/bin/env bash
# An Arm build under qemu-user, beside this machine's: its shard merges, its checkpoint resumes, and compare accepts all.
# Usage: mixed.sh CWSEARCH ARM_CWSEARCH SYSROOT. docs/user/install.md says how to build for Arm.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"
arm=(qemu-aarch64 -L "$(realpath "${3:?name the sysroot}")" "$(realpath "$2")")
prepare 1e-10

agree() {
    local list
    for list in "" -BSGLtL -BtSGLtL; do "$cwsearch" compare "whole$list" "$1$list"; done
}

"$cwsearch" search @search.cfg -o part --shard=0/3
"${arm[@]}" search @search.cfg -o part --shard=1/3
"$cwsearch" search @search.cfg -o part --shard=2/3
"$cwsearch" merge -o merged part.shard-*
agree merged
"${arm[@]}" merge -o merged-on-arm part.shard-*
cmp merged merged-on-arm

"${arm[@]}" search @search.cfg -o resumed &
wait_for 300 test -e resumed.checkpoint
kill -TERM $!
wait $! && fail "the search ended before it was stopped"
"$cwsearch" search @search.cfg -o resumed 2>resumed.log
grep Resuming resumed.log
agree resumed
echo "The two kinds of processor agree."
