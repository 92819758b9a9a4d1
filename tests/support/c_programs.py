"""Compiles and runs the tests' C programs."""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

from lanecl.icd.abi import client_header

GUEST = Path(__file__).parent.parent / "guest"


def compile_c(source, target, *flags):
    """Links with pyopencl's loader, and needs no OpenCL headers."""
    (loader,) = Path(find_spec("pyopencl").origin).parent.glob(".libs/libOpenCL*")
    header = target.with_suffix(".h")
    header.write_text(client_header())
    options = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread", *flags]
    libraries = [loader, f"-Wl,-rpath,{loader.parent}", "-lm"]
    run("cc", *options, "-include", header, source, "-o", target, *libraries)
    return target


def run(*command, status=0, env=None, cwd=None, **variables):
    """Runs a command, and checks its exit status. Other keywords are environment variables."""
    result = subprocess.run(
        [str(word) for word in command],
        env={**(os.environ if env is None else env), **{k: str(v) for k, v in variables.items()}},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == status, result.stdout[-4000:] + result.stderr[-8000:]
    return result
