#!/bin/bash
# Runs an AArch64 Python, with this checkout's driver built for it, on an x86 Debian 12 machine:
#
#     tools/emulate_arm.sh [--host-compiler] -m pytest tests/math
#
# The arguments are Python's, and it starts in a copy of the checkout. With --host-compiler, clang
# and the compiler's process are x86's, which is many times quicker; they still make NEON code.
#
# All of it is unpacked under build/arm, and the system is not changed. So the kernel cannot start
# an AArch64 program by itself, and scripts that call QEMU stand in for Python and for Zig.
set -euo pipefail
cd "$(dirname "$0")/.."
host_python=$(command -v "${PYTHON:-.venv/bin/python}" | xargs -d '\n' realpath --no-symlinks)
arm=$PWD/build/arm
root=$arm/root
site=$root/usr/local/lib/python3.11/dist-packages
qemu=$arm/qemu/usr/bin/qemu-aarch64-static
mode=emulated
if [ "${1:-}" = --host-compiler ]; then mode=host-compiler; shift; fi

unpack() { # FOLDER ARCHITECTURE PACKAGE...: with all that they depend on
    local apt=$arm/apt-$2
    mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial"
    touch "$apt/status"
    local options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "Dir::Cache=$apt/cache"
        -o "Dir::State::lists=$apt/lists" -o "Dir::State::status=$apt/status"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --download-only --no-install-recommends "${@:3}"
    for package in "$apt"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$1"; done
    rm -r "$apt"
}

# Only to save time: if the host's version differs, the emulated Python compiles what it imports.
precompile() { "$host_python" -m compileall -qq -x '/(tests?|ziglang|f2py|encodings)/' "$@"; }

mapfile -t needed < <("$host_python" -c '
from importlib.metadata import requires
print(*(each for each in requires("lanecl") if "extra" not in each), sep="\n")')
if [ "$(cat "$arm/ready" 2>/dev/null)" != "$root ${needed[*]}" ]; then
    rm -rf "$arm"
    unpack "$arm/qemu" amd64 qemu-user-static
    unpack "$root" arm64 python3.11 libpython3.11-dev libstdc++6 ocl-icd-opencl-dev
    "$host_python" -m pip install -qq --no-compile --target "$site" --only-binary :all: \
        --python-version 3.11 --platform=manylinux{2014,_2_{17,26,27,28,34}}_aarch64 \
        "${needed[@]}" hypothesis numpy pyopencl pytest
    mv "$site/ziglang/zig" "$site/ziglang/zig.aarch64"
    # QEMU finds /usr/lib under the root, but not through a link.
    sed -i "s|'LIBDIR': '|&$root|" "$root"/usr/lib/python3.11/_sysconfigdata__aarch64*.py
    precompile "$root/usr/lib/python3.11" "$site"
    echo "$root ${needed[*]}" >"$arm/ready"
fi

host_zig=$("$host_python" -c 'import ziglang; print(ziglang.__path__[0])')/zig
python=$root/usr/bin/$mode/python3.11
mkdir -p "${python%/*}"
script() { printf '#!/bin/bash\n%s\n' "$2" >"$1.$$" && chmod +x "$1.$$" && mv "$1.$$" "$1"; }
emulate="exec ${qemu@Q} -L ${root@Q}"
# Zig's C compiler starts copies of itself, so that is always the host's.
script "$site/ziglang/zig" "
[ \"\$1\" = clang ] && $emulate ${site@Q}/ziglang/zig.aarch64 \"\$@\"
exec ${host_zig@Q} \"\$@\" -idirafter ${root@Q}/usr/include"
start_python="$emulate -0 ${python@Q} ${root@Q}/usr/bin/python3.11 \"\$@\""
if [ $mode = host-compiler ]; then
    start_python="[[ \$* = *server.serve* ]] && exec ${host_python@Q} \"\$@\"
$start_python"
fi
script "$python" "$start_python"
# For the tests' C programs.
script "${python%/*}/cc" "
${host_zig@Q} cc -target aarch64-linux-gnu.2.36 -fno-sanitize=all \"\$@\" || exit
[[ \$* = *-shared* ]] && exit
while [ \"\$1\" != -o ]; do shift; done
mv \"\$2\" \"\$2.aarch64\"
printf '#!/bin/bash\n%s %q \"\$@\"\n' ${emulate@Q} \"\$2.aarch64\" >\"\$2\" && chmod +x \"\$2\""

# The compiled built-ins are portable, so the copy takes the host's.
mkdir -p "$arm/checkout"
{ git ls-files -z --cached --others --exclude-standard; printf 'compiler/builtins/compiled\0'; } |
    tar --create --null --files-from - --ignore-failed-read | tar --extract -C "$arm/checkout"
cd "$arm/checkout"
export PATH=${python%/*}:$PATH PYTHONPATH=$PWD/src ZIG_GLOBAL_CACHE_DIR=$arm/zig-cache
precompile src/lanecl src/lanecl/*/
CFLAGS=-Werror "$python" -m lanecl.icd.build
exec "$python" "$@"
