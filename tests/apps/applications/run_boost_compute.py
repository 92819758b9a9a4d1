"""Builds and runs boost_compute.cpp, unless a built `boost_compute` is on the PATH."""

import pathlib
import shutil
import subprocess

program = shutil.which("boost_compute")
if not program:
    program, source = "./boost_compute", pathlib.Path(__file__).with_name("boost_compute.cpp")
    subprocess.check_call(["c++", "-w", source, "-o", program, "-lOpenCL"])
subprocess.check_call([program])
