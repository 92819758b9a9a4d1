"""Whatever the C paths accept, Python must do alike."""

import os
import subprocess
import sys
from pathlib import Path


def test_this_folder_passes_through_python_alone():
    here = Path(__file__)
    ignored = [f"--ignore={path}" for path in (here, here.with_name("test_scheduler.py"))]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", here.parent, *ignored],
        env={**os.environ, "LANECL_FAST_PATHS": "0"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
