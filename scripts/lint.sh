#!/usr/bin/env bash
# Checks the format of all code and the links in the manual, and runs clang-tidy, ruff and mypy.
# It needs the build folder of test.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/packages.sh lint
git ls-files -z '*.cpp' '*.hpp' '*.h' '*.cu' '*.cl' | xargs -0 clang-format --dry-run --Werror

# Only the platform folder may call the operating system. Other headers that end in .h belong to libraries.
libraries='(fmt|gsl|hwy|isa-l|CL|nanobind)/|(erfam?|fftw3|zlib|clFFT|vkFFT|cuda_runtime_api|cufft|boinc_api|stdbool)\.h'
if git grep -nE '#\s*include <(.*\.h|csignal)>|getenv\(|"/(proc|sys)/' -- src apps checkpoint include ':!src/platform' |
    grep -vE "<($libraries)"; then
    echo "Those lines call the operating system outside src/platform." >&2
    exit 1
fi

if git grep -l 'fmt::join' -- '*pp' | xargs grep -L '<fmt/ranges.h>' | grep .; then
    echo "Those files need <fmt/ranges.h>, where current fmt declares join." >&2
    exit 1
fi

scripts/check_links.py

tools=build/python
$tools/bin/pip install -q --disable-pip-version-check ruff mypy
git ls-files -z '*.py' '*.pyi' | xargs -0 $tools/bin/ruff check --quiet --no-cache
git ls-files -z '*.py' '*.pyi' | xargs -0 $tools/bin/ruff format --check --quiet --no-cache
git ls-files -z '*.py' '*.pyi' ':!tests' | xargs -0 -r $tools/bin/mypy --strict --ignore-missing-imports --cache-dir=build/mypy

# The unity build's files hold many sources each, so shared headers are parsed only a few times. Largest first.
python3 - <<'PYTHON' | xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build/ci --quiet --config-file=.clang-tidy 2> >(grep -v 'warnings\? generated' >&2)
import json, os
files = {entry["file"] for entry in json.load(open("build/ci/compile_commands.json"))}
files = {name for name in files if name.endswith((".cpp", ".cxx")) and "/site-packages/" not in name}
print("\n".join(sorted(files, key=lambda name: ("Unity" not in name, -os.path.getsize(name)))))
PYTHON
echo "Lint found nothing."
