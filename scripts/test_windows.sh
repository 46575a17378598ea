#!/usr/bin/env bash
# Builds the Windows zip, and tests its programs under Wine beside the Linux build of test.sh: test_windows.sh [full]
# "full" adds the other suites, the verbs, the faults through OpenCL and, with release.sh's BOINC_FOR_WINDOWS, the BOINC client.
set -euo pipefail
cd "$(dirname "$0")/.."
linux=$(realpath "${CWSEARCH_LINUX_BUILD:-build/ci}")
windows=$PWD/build/windows
scripts/release.sh windows
scripts/packages.sh wine

suites=(platform threads)
[[ ${1-} != full ]] || suites+=(text timing sky toplist sft plan engine)
cmake "$windows" -DCWSEARCH_TESTS=ON --log-level=WARNING
cmake --build "$windows" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${suites[@]/#/test_}"
source tests/windows/wine.sh
for suite in "${suites[@]}"; do timeout 900 wine "$windows/tests/test_$suite.exe"; done
timeout 600 tests/windows/beside_linux.sh "$linux/cwsearch" "$windows/cwsearch.exe"
timeout 600 python3 tests/plan/same_plans.py 24 "'$linux/cwsearch'" "wine '$windows/cwsearch.exe'"

[[ ${1-} == full ]] || exit 0
tests/windows/in_place_of_linux.sh "$linux" "$windows"
[[ -z ${BOINC_FOR_WINDOWS-} ]] || unshare -rn python3 -B tests/windows/boinc_test.py "$linux" "$windows"
