"""Builds the native libraries in place, if they are stale: `python -m lanecl.icd.build`.

icd/liblanecl.so is what a loader opens, and icd/platform.so starts Python. runtime/_native.so is
the cffi module, with all the C of the driver and the runtime. Zig compiles them for an old glibc,
so that one wheel suits most systems.

CFLAGS is honoured, and `--compiler cc` uses another compiler, as the sanitizers need.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from lanecl.compiler.instruction_sets import HOST
from lanecl.icd import abi
from lanecl.icd.home import (
    DIGEST,
    LIBRARY,
    NATIVE_MODULE,
    PACKAGE,
    PLATFORM,
    SetupError,
    require_gil,
)

GLIBC = "2.28"  # setup.py tags the wheel with it
ZIG = [sys.executable, "-m", "ziglang", "cc", "-target", f"{HOST}-linux-gnu.{GLIBC}"]
# Debian's pyconfig.h includes another from there, where Zig does not look for a named target.
ZIG += ["-idirafter", "/usr/include"]
# A launch passes through a dozen small files, whose calls would be a tenth of its cost.
ZIG += ["-flto", "-fomit-frame-pointer"]
FLAGS = ["-std=gnu11", "-D_GNU_SOURCE=1", "-O2", "-g", "-Wall", "-Wextra", "-fPIC", "-pthread"]
FLAGS += ["-fsigned-char"]  # or it would depend on the architecture
LINK_FLAGS = ["-shared", "-fvisibility=hidden", "-Wl,-Bsymbolic,-z,nodelete,--hash-style=gnu"]


def native_files(pattern: str) -> list[Path]:
    layers = ("runtime", "driver")
    folders = [folder for layer in layers for folder in sorted((PACKAGE / layer).rglob("native"))]
    return [path for folder in folders for path in sorted(folder.glob(pattern))]


def emit_cffi_module(declarations: str, source: str, path: Path) -> None:
    from cffi import FFI

    builder = FFI()
    builder.cdef(declarations)
    builder.set_source("lanecl.runtime._native", source)
    with contextlib.redirect_stdout(None):
        builder.emit_c_code(str(path))


def python_headers() -> str:
    folder = sysconfig.get_path("include")
    if not Path(folder, "Python.h").exists():
        raise SetupError(f"{folder} lacks Python's headers (on Debian: apt install python3-dev).")
    return folder


def build(compiler: list[str]) -> None:
    require_gil()
    headers = native_files("*.h")
    shown = [path for path in headers if "python: begin" in path.read_text("utf-8")]
    includes = "".join(f'#include "{path.relative_to(PACKAGE)}"\n' for path in shown)
    generated = {"lanecl_api.h": abi.header(), "exports.h": abi.exports(), "bridge.c": abi.bridge()}
    generated |= {"relays.h": abi.relays(), "lanecl_numbers.h": abi.numbers()}
    compiler = [*compiler, *FLAGS, *LINK_FLAGS]
    compiler += shlex.split(os.environ.get("CFLAGS", ""))

    inputs = [*native_files("*.[ch]"), *sorted(PACKAGE.glob("icd/native/*")), Path(__file__)]
    recipe = (generated, compiler, sys.version, [path.read_bytes() for path in inputs])
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    if (
        all(map(Path.exists, (DIGEST, LIBRARY, PLATFORM, NATIVE_MODULE)))
        and DIGEST.read_text() == digest
    ):
        return

    # Beside the results, so that each is renamed into place and a running program keeps its copy.
    with tempfile.TemporaryDirectory(prefix=".build-", dir=LIBRARY.parent) as name:
        work = Path(name)
        for file_name, text in generated.items():
            (work / file_name).write_text(text, "utf-8")
        source = f'#include "lanecl_api.h"\n{includes}#include "bridge.c"\n'
        emit_cffi_module(abi.declarations(shown), source, work / "module.c")
        compiler += [f"-I{work}", f"-I{PACKAGE}", "-isystem", python_headers()]
        # Zig would leave 50 MB in the user's cache, and more after each change.
        caches = {"ZIG_GLOBAL_CACHE_DIR": name, **os.environ, "ZIG_LOCAL_CACHE_DIR": name}
        shim = PACKAGE / "icd/native"
        targets = {
            LIBRARY: [shim / "library.c"],
            PLATFORM: [shim / "platform.c", shim / "copies.c"],
            NATIVE_MODULE: [work / "module.c", shim / "python.c", *native_files("*.c")],
        }
        for target, sources in targets.items():
            output = ["-o", str(work / target.name), f"-Wl,-soname,{target.name}"]
            subprocess.run([*compiler, *sources, *output, "-ldl", "-lm"], env=caches, check=True)
        for target in targets:
            (work / target.name).replace(target)
    DIGEST.write_text(digest)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", type=shlex.split, default=ZIG)
    try:
        build(parser.parse_args().compiler)
    except SetupError as error:
        sys.exit(f"lanecl: {error}")
    except subprocess.CalledProcessError:
        sys.exit("lanecl: the C compiler failed.")
