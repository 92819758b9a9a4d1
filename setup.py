"""Builds the native libraries and the built-ins with the package. The rest is pyproject.toml."""

import os
import platform
import subprocess
import sys

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

MACHINE, LIBC = platform.machine(), platform.libc_ver()[0]
BITS = sys.maxsize.bit_length() + 1
if (sys.platform, LIBC, BITS) != ("linux", "glibc", 64) or MACHINE not in ("x86_64", "aarch64"):
    sys.exit(
        "lanecl needs a 64-bit Python on Linux with glibc, on x86-64 or AArch64, but this is a "
        f"{BITS}-bit Python on {platform.system()} {'with' if LIBC == 'glibc' else 'without'} "
        f"glibc, on {MACHINE}."
    )


class NativeDistribution(Distribution):
    def has_ext_modules(self):
        return True


class BuildWithLibraries(build_py):
    def run(self):
        super().run()
        folder = "src" if self.editable_mode else self.build_lib
        # A user's flags, such as -march=native, could make the wheel's tag untrue.
        environment = {**os.environ, "CFLAGS": ""}
        for module in ("lanecl.icd.build", "lanecl.compiler.builtins.build"):
            command = [sys.executable, "-B", "-m", module]
            if subprocess.run(command, cwd=folder, env=environment).returncode:
                sys.exit(f"{module} failed")


setup(
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithLibraries},
    options={"bdist_wheel": {"plat_name": f"manylinux_2_28_{MACHINE}"}},  # as icd/build.py targets
)
