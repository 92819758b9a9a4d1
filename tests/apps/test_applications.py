"""The quick applications. docs/applications.md has all of them."""

import json
import sys

import pytest

from lanecl.icd.home import vendors_folder
from tests.apps.cold_run import run_cold

# With the least number of different kernels that shows that the work did not fall back.
QUICK = {"boost_compute": 8, "ffmpeg": 9, "opencv": 20, "pyclesperanto": 7, "tinygrad": 10}


@pytest.mark.parametrize("name", QUICK)
def test_application(name, tmp_path):
    trace = tmp_path / "trace.json"
    tracer = [sys.executable, "-m", "lanecl", "run", "--trace", trace, "--"]
    assert run_cold(name, vendors_folder(), tmp_path, tracer) == 0
    spans = json.loads(trace.read_text())["traceEvents"]
    assert len({span["name"] for span in spans if span.get("cat") == "kernel"}) >= QUICK[name]
