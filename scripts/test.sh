#!/usr/bin/env bash
# Builds cwsearch with warnings as errors and runs its tests. Arguments go to ctest, as in: test.sh -R engine
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh build test
# What the Python module needs to build, and its tests to run. lint.sh uses it too.
python=$PWD/build/python/bin/python
[[ -x $python ]] || python3 -m venv build/python
"$python" -m pip install -q --disable-pip-version-check 'nanobind>=3,<4' matplotlib numpy pytest

cmake --preset ci --log-level=WARNING -DCWSEARCH_PYTHON=ON -DPython_EXECUTABLE="$python"
cmake --build --preset ci --parallel "$(nproc)"
ctest --preset ci --parallel "$(nproc)" "$@"
