"""Builds the native libraries and the built-ins with the package. The rest is pyproject.toml."""

import subprocess
import sys

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py


class NativeDistribution(Distribution):
    def has_ext_modules(self):
        return True


class BuildWithLibraries(build_py):
    def run(self):
        super().run()
        folder = "src" if self.editable_mode else self.build_lib
        for module in ("lanecl.icd.build", "lanecl.compiler.builtins.build"):
            subprocess.run([sys.executable, "-B", "-m", module], cwd=folder, check=True)


setup(distclass=NativeDistribution, cmdclass={"build_py": BuildWithLibraries})
