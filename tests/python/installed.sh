#!/usr/bin/env bash
# Installs the Python package from a build folder, and runs its tests and its example there.
# Usage: installed.sh BUILD_FOLDER PYTHON [PYTEST_OPTIONS...]
build=${1:?name the build folder}
python=${2:?name a Python that has NumPy, Matplotlib and pytest}
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../packaging/common.sh
source "$here/../packaging/common.sh"
export PYTHONPATH="$scratch/Ann's packages" PYTHONDONTWRITEBYTECODE=1
cmake --install "$build" --component python --prefix "$PYTHONPATH" >/dev/null
cd "$scratch"

# An empty entry in a search path for libraries would mean the working folder. A RUNPATH would hide Python's RPATH.
if readelf -d "$PYTHONPATH"/cwsearch/{_core*.so,libcwsearch.so*} | grep -E 'RUNPATH|RPATH.*(\[:|::|:])'; then exit 1; fi

"$python" -m pytest -q -p no:cacheprovider "$here" "${@:3}"

cp "$PYTHONPATH"/cwsearch/demo/* "$here/../../docs/example/follow_up.py" .
"$python" -m cwsearch simulate @data.cfg
example_finds_the_pulsar "$python" follow_up.py

MPLCONFIGDIR=$scratch "$python" "$here/../../docs/tutorial/cas_a.py" 1 1 | tee tutorial.log
[[ $(grep Signal tutorial.log) == 'Signal at 150.1300 Hz' && $(grep -c 'h0 < [0-9]' tutorial.log) == 10 && -s cas_a.png ]]
