import subprocess
import sys

import pytest

from lanecl.icd.home import PACKAGE


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("platform.machine = lambda: 'riscv64'", "on riscv64"),
        ("platform.libc_ver = lambda: ('', '')", "without glibc"),
        ("sys.platform, platform.system = 'darwin', lambda: 'Darwin'", "on Darwin"),
        ("sys.maxsize = 2**31 - 1", "a 32-bit Python"),
    ],
)
def test_installing_stops_with_one_sentence(change, named):
    script = f"import platform, sys, setuptools; {change}; exec(open('setup.py').read())"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=PACKAGE.parent.parent, capture_output=True, text=True
    )
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert result.stderr.startswith("lanecl needs") and named in result.stderr
