#!/bin/bash
# Runs an AArch64 Python, with this checkout installed in it by pip, on an x86 Debian 12 machine:
#
#     tools/emulate_arm.sh [--host-compiler] [--page-kib 16|64] -m pytest tests/math
#
# The other arguments are Python's, and it starts in a copy of the checkout. With --host-compiler,
# clang and the compiler's process are x86's, which is many times quicker; they still make NEON code.
#
# All of it is unpacked under build/arm, and the system is not changed. So the kernel cannot start
# an AArch64 program by itself, and scripts that call QEMU stand in for Python and for Zig.
set -euo pipefail
cd "$(dirname "$0")/.."
host_python=$(command -v "${PYTHON:-.venv/bin/python}" | xargs -d '\n' realpath --no-symlinks)
host_zig=$("$host_python" -c 'import ziglang; print(ziglang.__path__[0])')/zig
arm=$PWD/build/arm
root=$arm/root
site=$root/usr/lib/python3/dist-packages # apart from lanecl, which the host's Python imports too
installed=$root/usr/local/lib/python3.11/dist-packages
python=$root/usr/local/bin/python3.11
host_compiler=false page_kib=4
if [ "${1:-}" = --host-compiler ]; then host_compiler=true; shift; fi
if [ "${1:-}" = --page-kib ]; then page_kib=$2; shift 2; fi

unpack() { # FOLDER ARCHITECTURE PACKAGE...: with all that they depend on
    local apt=$arm/apt-$2
    mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial"
    touch "$apt/status"
    local options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "Dir::Cache=$apt/cache"
        -o "Dir::State::lists=$apt/lists" -o "Dir::State::status=$apt/status"
        -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=1 -o Acquire::Languages=none)
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --download-only --no-install-recommends "${@:3}"
    for package in "$apt"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$1"; done
    rm -r "$apt"
}

# Only to save time: if the host's version differs, the emulated Python compiles what it imports.
precompile() { "$host_python" -m compileall -qq -x '/(tests?|ziglang|f2py|encodings)/' "$@"; }

set_up() {
    rm -rf "$arm"
    unpack "$arm/qemu" amd64 qemu-user-static
    unpack "$root" arm64 python3.11 libpython3.11-dev libstdc++6 ocl-icd-opencl-dev
    "$host_python" -m pip install -qq --no-compile --target "$site" --only-binary :all: \
        --python-version 3.11 --platform=manylinux{2014,_2_{17,26,27,28,34}}_aarch64 \
        "${needed[@]}" hypothesis numpy pip pyopencl pytest setuptools
    mv "$site/ziglang/zig" "$site/ziglang/zig.aarch64"
    # QEMU finds /usr/lib under the root, but not through a link.
    sed -i "s|'LIBDIR': '|&$root|" "$root"/usr/lib/python3.11/_sysconfigdata__aarch64*.py
    rm -f "$root/usr/lib/python3.11/EXTERNALLY-MANAGED"
    precompile "$root/usr/lib/python3.11" "$site"
    mkdir -p "${python%/*}"
}

script() { printf '#!/bin/bash\n%s\n' "$2" >"$1.$$" && chmod +x "$1.$$" && mv "$1.$$" "$1"; }

write_scripts() {
    # Without G_SLICE, QEMU can hang after a fork. The core is the oldest that we promise to run on.
    local emulate="G_SLICE=always-malloc exec ${arm@Q}/qemu/usr/bin/qemu-aarch64-static -U G_SLICE"
    emulate+=" -cpu cortex-a53 -p $((page_kib << 10)) -L ${root@Q}"
    # Zig's C compiler starts copies of itself, so that is always the host's.
    script "$site/ziglang/zig" "
if [ \"\$1\" = clang ]; then
    $host_compiler && exec ${host_zig@Q} \"\$@\"
    $emulate ${site@Q}/ziglang/zig.aarch64 \"\$@\"
fi
exec ${host_zig@Q} \"\$@\" -idirafter ${root@Q}/usr/include"
    script "$python" "
$host_compiler && [[ \$* = *server.serve* || \$* = *builtins.build ]] && exec ${host_python@Q} \"\$@\"
$emulate -0 ${python@Q} ${root@Q}/usr/bin/python3.11 \"\$@\""
    # For the tests' C programs. The sanitizers do not work under QEMU, and Zig would drop asserts.
    script "${python%/*}/cc" "
${host_zig@Q} cc -target aarch64-linux-gnu.2.36 \"\${@/#-fsanitize=*/-O1}\" -fno-sanitize=all -UNDEBUG || exit
[[ \$* = *-shared* ]] && exit
while [ \"\$1\" != -o ]; do shift; done
mv \"\$2\" \"\$2.aarch64\"
printf '#!/bin/bash\n%s %q \"\$@\"\n' ${emulate@Q} \"\$2.aarch64\" >\"\$2\" && chmod +x \"\$2\""
}

mapfile -t needed < <("$host_python" -c '
from importlib.metadata import requires
print(*(each for each in requires("lanecl") if "extra" not in each), sep="\n")')
if [ "$(cat "$arm/ready" 2>/dev/null)" != "$site ${needed[*]}" ]; then
    set_up
    echo "$site ${needed[*]}" >"$arm/ready"
fi
write_scripts

rm -rf "$arm/checkout" && mkdir "$arm/checkout"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --files-from - --ignore-failed-read | tar --extract -C "$arm/checkout"
cd "$arm/checkout"
unset PYTHONPATH
export PATH=${python%/*}:$PATH HOST_PYTHON=$host_python ZIG_GLOBAL_CACHE_DIR=$arm/zig-cache
digest=$(find -L src setup.py pyproject.toml -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
if [ "$(cat "$arm/installed" 2>/dev/null)" != "$digest" ]; then
    "$python" -m pip install -q --no-index --no-build-isolation --no-compile --root-user-action ignore .
    precompile "$installed"
    echo "$digest" >"$arm/installed"
fi
rm -rf src build # so that only the installed package can be imported
OPENBLAS_NUM_THREADS=1 exec "$python" "$@"
