"""The benchmarks' way from a run to the docs. Nothing here depends on a time."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.support.c_programs import run

ROOT = Path(__file__).parents[2]
BENCHMARKS = ROOT / "benchmarks"


def test_a_run_becomes_a_table(library, tmp_path):
    drivers = [f"{name}={library.parent}/vendors" for name in ("lanecl", "peer")]
    options = ["--only", "round", "--rounds", 1, "--json", tmp_path / "math.json"]
    run(sys.executable, BENCHMARKS / "math/throughput.py", *drivers, *options)
    ratio = json.loads((tmp_path / "math.json").read_text())["groups"]["float"]["round"]["ratio"]
    tables = run(sys.executable, BENCHMARKS / "report.py", "--results", tmp_path, "--print").stdout
    mean = re.search(r"Geometric mean \|  \| \*\*([\d.]+)", tables)[1]
    assert float(mean) == pytest.approx(ratio, rel=0.01, abs=0.01)


def test_the_docs_show_the_recorded_results(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import report

    recorded = report.read_results(BENCHMARKS / "results")
    pages = [(ROOT / name).read_text("utf-8") for name in report.PAGES]
    assert {found[1] for page in pages for found in report.FIGURES.findall(page)} == {
        *report.TABLES
    }
    assert [report.with_figures(page, recorded) for page in pages] == pages, "run `make figures`"
