"""SYCL programs, compiled by conda-forge's DPC++, which is installed under build/ on first use."""

import sys
from functools import cache
from pathlib import Path

import pytest

from tests.apps.test_installing import CONDA_CREATE, ROOT
from tests.support.c_programs import run

PREFIX = ROOT / "build/dpcpp"
FEATURES = Path(__file__).with_name("sycl_features.cpp")
LANECL_RUN = (sys.executable, "-m", "lanecl", "run")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    if not (PREFIX / "bin/icpx").exists():
        run(*CONDA_CREATE, PREFIX, "dpcpp_impl_linux-64=2025.3.2")

    @cache
    def compile(source, options):
        program = tmp_path_factory.mktemp("sycl") / source.stem
        flags = "-fsycl", *options.split(), f"-Wl,-rpath,{PREFIX}/lib"
        run(PREFIX / "bin/icpx", *flags, source, "-o", program)
        return program

    return compile


def test_example_prints_what_its_page_shows(compiled):
    printed = run(*LANECL_RUN, "--", compiled(ROOT / "examples/sycl_heat.cpp", "-O2")).stdout
    assert printed.startswith("Running on lanecl\nAfter")
    assert printed in (ROOT / "docs/sycl.md").read_text()


@pytest.mark.parametrize("options", ["-O2 -g", "-O0 -g"])
def test_features(compiled, options):
    printed = run(*LANECL_RUN, "--", compiled(FEATURES, options)).stdout
    assert printed.count(": right\n") == 10, printed


@pytest.mark.parametrize("options", ["-O2 -g", "-O0 -g"])
def test_checked_run_shows_the_line_of_an_overrun(compiled, options):
    report = run(*LANECL_RUN, "--check", "--", compiled(FEATURES, options), "overrun", status=1)
    assert f"{FEATURES.name}:33:" in report.stderr
    assert "out-of-bounds 4-byte write" in report.stderr
    assert "// one too far" in report.stderr
