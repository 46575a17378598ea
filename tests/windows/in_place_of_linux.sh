#!/usr/bin/env bash
# Linux's suites start the Windows program in place of their own: in_place_of_linux.sh LINUX_BUILD WINDOWS_BUILD [SUITE...]
# Wine passes OpenCL on to Linux's drivers, so the failing devices are among them.
# shellcheck source-path=SCRIPTDIR source=../packaging/common.sh
source "$(dirname "$0")/../packaging/common.sh"
# shellcheck source-path=SCRIPTDIR source=wine.sh
source "$(dirname "$0")/wine.sh"
linux=${1:?name the Linux build folder}
CWSEARCH_EXE=$(realpath "${2:?name the Windows build folder}/cwsearch.exe")
export CWSEARCH_EXE CWSEARCH_TEST_PROGRAM=$scratch/cwsearch
cat >"$CWSEARCH_TEST_PROGRAM" <<'SCRIPT'
#!/bin/sh
# Another TMPDIR would start another Wine. Only Windows programs take the name in small letters.
exec env -u TMPDIR tmpdir="$TMPDIR" wine "$CWSEARCH_EXE" "$@"
SCRIPT
chmod +x "$CWSEARCH_TEST_PROGRAM"

suites=("${@:3}")
((${#suites[@]})) || suites=(search coherent simulate report follow_up limits real_data cluster faults)
# The cases tagged [kept] start no cwsearch.
for suite in "${suites[@]}"; do "$linux/tests/test_$suite" '~[linux]~[kept]~[.]'; done
