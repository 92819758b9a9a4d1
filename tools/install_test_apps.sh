#!/bin/sh
# Installs the Debian packages that tests/apps needs, if any is missing. None registers a driver.
set -eu

packages="clinfo gdb linux-perf ffmpeg g++ libboost-dev libopenmpi3 ocl-icd-opencl-dev opencl-clhpp-headers
openmpi-bin piglit python3-dev python3-venv libegl-dev libegl-mesa0 libgl-dev libgl1-mesa-dri xvfb"

missing=""
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

[ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
