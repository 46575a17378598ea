#!/usr/bin/env bash
# Runs the whole demo from the tarball, from the .deb, and from a FetchContent build, each with the checkout hidden.
# Usage: elsewhere.sh BUILD_FOLDER [tarball] [deb] [fetch]. It needs root. Mounts of its own keep the machine as it is.
[[ -n ${CWSEARCH_OWN_MOUNTS-} ]] || CWSEARCH_OWN_MOUNTS=1 exec unshare --mount --net bash "$0" "$@"
build=$(realpath "${1:?name the build folder}")
checkout=$(realpath "$(dirname "$0")/../..")
ways=${*:2}
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"

cpack --config "$build/CPackConfig.cmake" -B "$scratch/packed"
git init --quiet --bare "$scratch/cwsearch.git" --initial-branch=main
git -C "$checkout" push --quiet "$scratch/cwsearch.git" HEAD:refs/heads/main
cp -r "$checkout/docs/example" "$scratch/example-source"
cd "$scratch"
mount -t tmpfs none "$build"
mount -t tmpfs none "$checkout"

tarball() {
    tar -xf ../packed/*.tar.gz --strip-components=1
    finds_the_pulsar share/cwsearch/demo bin/cwsearch
    bin/cwsearch devices
}

deb() {
    dpkg-deb --field ../packed/*.deb Depends | tee depends
    if grep -Ei 'cuda|cufft|nvidia' depends; then exit 1; fi
    mkdir layers
    mount -t tmpfs none layers
    for folder in /usr /etc /var; do
        mkdir -p "layers$folder"/{upper,work}
        mount -t overlay none -o "lowerdir=$folder,upperdir=layers$folder/upper,workdir=layers$folder/work" "$folder"
    done
    dpkg --install ../packed/*.deb
    finds_the_pulsar /usr/share/cwsearch/demo /usr/bin/cwsearch
    /usr/bin/cwsearch devices
    build_example ../example-source
    example_finds_the_pulsar
    umount --lazy /usr /etc /var layers
}

fetch() {
    build_example ../example-source -DCWSEARCH_GIT="file://$scratch/cwsearch.git" \
        -DCMAKE_BUILD_TYPE="${CMAKE_BUILD_TYPE:-Release}" -DCMAKE_UNITY_BUILD=ON -DCWSEARCH_CUDA=OFF -DCWSEARCH_OPENCL=OFF -DCWSEARCH_BOINC=OFF
    finds_the_pulsar ../example/_deps/cwsearch-src/data/demo ../example/_deps/cwsearch-build/cwsearch
    example_finds_the_pulsar
}

for way in ${ways:-tarball deb fetch}; do
    rm -rf "$scratch/example"
    mkdir "$scratch/$way"
    cd "$scratch/$way"
    "$way"
    echo "The demo runs by way of: $way"
done
