#!/usr/bin/env bash
# Runs the demo from dist/'s tarball and wheel, in a root folder whose only libraries are glibc 2.28's and libgcc.
[[ -n ${CWSEARCH_OWN_MOUNTS-} ]] || CWSEARCH_OWN_MOUNTS=1 exec unshare --map-root-user --mount bash "$0" "$@"
checkout=$(realpath "$(dirname "$0")/../..")
tools=$checkout/build/linux-libraries/tools
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"

root=$scratch/root work=$scratch/work
mkdir "$root" "$work"
mount -t tmpfs none "$root"
trap 'umount --lazy "$root" && rm -rf "$scratch"' EXIT
mkdir "$root"/{tmp,lib64}
cp -a "$tools"/x86_64-conda-linux-gnu/sysroot/lib64/{ld-*,lib{c,m,mvec,dl,rt,pthread,util}[-.]*so*} "$root/lib64"
cp "$tools/lib/libgcc_s.so.1" "$root/lib64"
share() { mkdir -p "$root$1" && mount --rbind "$1" "$root$1"; }
for folder in /dev /proc "$work"; do share "$folder"; done
inside() { unshare --root="$root" --wd="$PWD" "$@"; }

mkdir "$work"/{tarball,wheel}
cd "$work/tarball"
inside /lib64/libc.so.6 | grep 'version 2\.28'
tar -xf "$checkout"/dist/cwsearch-*-linux-x86_64.tar.gz --strip-components=1
from_tarball() { inside bin/cwsearch "$@"; }
demo_runs share/cwsearch/demo from_tarball
[[ ! -e bin/cwsearch-boinc ]] || inside bin/cwsearch-boinc --version
build_example share/doc/cwsearch/example -DCMAKE_PREFIX_PATH="$PWD"
example_finds_the_pulsar
# The back ends need a driver's libraries, so only their symbols are checked.
if readelf --version-info libexec/cwsearch/* | grep -E 'GLIBC_2\.(29|[3-9][0-9])|GLIBCXX'; then exit 1; fi

cd "$work/wheel"
share "$tools"
"$tools/bin/python" -m venv venv
venv/bin/pip install -q --disable-pip-version-check "$checkout"/dist/cwsearch-*-manylinux_2_28_x86_64.whl
package=$(echo venv/lib/python*/site-packages/cwsearch)
readelf --dynamic "$package"/_core*.so | grep -F '(RPATH)'
from_wheel() { inside venv/bin/cwsearch "$@"; }
demo_runs "$package/demo" from_wheel
cp "$checkout/docs/example/follow_up.py" .
example_finds_the_pulsar inside venv/bin/python follow_up.py
echo "The tarball and the wheel run under glibc 2.28."
