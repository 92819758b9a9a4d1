import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def checked(tmp_path_factory):
    """Runs Python with these arguments under `lanecl run --check`. Keywords are variables."""

    def run(*arguments, options=("--check",), **variables):
        report = tmp_path_factory.mktemp("check") / "the report.json"
        command = [sys.executable, "-m", "lanecl", "run", *options, "--report", report, "--"]
        result = subprocess.run(
            [*command, sys.executable, *arguments],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return SimpleNamespace(**vars(result), **json.loads(report.read_text()))

    return run
