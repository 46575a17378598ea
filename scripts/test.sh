#!/usr/bin/env bash
# Builds cwsearch with warnings as errors and runs its tests. Arguments go to ctest, as in: test.sh -R engine
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build test
cmake --preset ci --log-level=WARNING
cmake --build --preset ci --parallel "$(nproc)"
ctest --preset ci --parallel "$(nproc)" "$@"
