"""Builds the two native libraries in place, if they are stale: `python -m lanecl.icd.build`.

icd/liblanecl.so is what a loader opens. runtime/_native.so is the cffi module, with all the C of
the driver and the runtime. CC and CFLAGS are honoured.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from lanecl.icd import abi
from lanecl.icd.home import DIGEST, LIBRARY, NATIVE_MODULE, PACKAGE

FLAGS = ["-std=gnu11", "-D_GNU_SOURCE=1", "-O2", "-g", "-Wall", "-Wextra", "-fPIC", "-pthread"]
LINK_FLAGS = ["-shared", "-fvisibility=hidden", "-Wl,-Bsymbolic,-z,nodelete,--hash-style=gnu"]


def native_files(pattern: str) -> list[Path]:
    layers = ("runtime", "driver")
    return [
        path for layer in layers for path in sorted((PACKAGE / layer).glob(f"native/{pattern}"))
    ]


def emit_cffi_module(declarations: str, source: str, path: Path) -> None:
    from cffi import FFI

    builder = FFI()
    builder.cdef(declarations)
    builder.set_source("lanecl.runtime._native", source)
    with contextlib.redirect_stdout(None):
        builder.emit_c_code(str(path))


def build() -> None:
    headers = native_files("*.h")
    shown = [path for path in headers if "python: begin" in path.read_text("utf-8")]
    includes = "".join(f'#include "{path.relative_to(PACKAGE)}"\n' for path in shown)
    generated = {"lanecl_api.h": abi.header(), "exports.h": abi.exports(), "bridge.c": abi.bridge()}
    compiler = [*shlex.split(os.environ.get("CC", "cc")), *FLAGS, *LINK_FLAGS]
    compiler += shlex.split(os.environ.get("CFLAGS", ""))

    inputs = [*native_files("*.[ch]"), *sorted(PACKAGE.glob("icd/native/*")), Path(__file__)]
    recipe = (generated, compiler, sys.version, [path.read_bytes() for path in inputs])
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()
    if all(map(Path.exists, (DIGEST, LIBRARY, NATIVE_MODULE))) and DIGEST.read_text() == digest:
        return

    # Beside the results, so that each is renamed into place and a running program keeps its copy.
    with tempfile.TemporaryDirectory(prefix=".build-", dir=LIBRARY.parent) as name:
        work = Path(name)
        for file_name, text in generated.items():
            (work / file_name).write_text(text, "utf-8")
        source = f'#include "lanecl_api.h"\n{includes}#include "bridge.c"\n'
        emit_cffi_module(abi.declarations(shown), source, work / "module.c")
        compiler += [f"-I{work}", f"-I{PACKAGE}", "-isystem", sysconfig.get_path("include")]
        module_sources = [work / "module.c", PACKAGE / "icd/native/python.c", *native_files("*.c")]
        targets = {LIBRARY: [PACKAGE / "icd/native/library.c"], NATIVE_MODULE: module_sources}
        for target, sources in targets.items():
            output = ["-o", str(work / target.name), f"-Wl,-soname,{target.name}"]
            subprocess.run([*compiler, *sources, *output, "-ldl", "-lm"], check=True)
        for target in targets:
            (work / target.name).replace(target)
    DIGEST.write_text(digest)


if __name__ == "__main__":
    try:
        build()
    except subprocess.CalledProcessError:
        sys.exit("lanecl: the C compiler failed. Python's headers (python3-dev) are needed.")
