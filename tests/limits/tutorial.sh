#!/usr/bin/env bash
# Runs the tutorial with a small budget. Usage: tutorial.sh BUILD_FOLDER
build=$(realpath "${1:?name the build folder}")
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../packaging/common.sh
source "$here/../packaging/common.sh"
cd "$scratch"
PATH=$build:$PATH "$here/../../docs/tutorial/cas_a.sh" 1s --speed=1

awk '!/^%/ { rows++; near = ($1 - 150.13) ^ 2 < 1e-5 ^ 2 } END { exit !(rows == 1 && near) }' signals.dat
# The star and the two lines raise their bands' limits, and the other bands reach the prediction.
awk '!/^%/ { rows++; if ($3 > 1.3 * $11) raised = raised " " $1; else if ($3 < 0.8 * $11) low++ }
     END { print "Raised:" raised; exit !(rows == 10 && raised == " 150.1 150.25 150.4" && !low) }' limits.dat
grep -q 'Upper limits' toplist.dat.html
