"""CLBlast's own tests of a routine from each level, in every precision, against a CPU BLAS."""

import re
import subprocess
import sys

for routine in sys.argv[1:] or ("xaxpy", "xdot", "xgemv", "xsyrk"):
    log = subprocess.check_output([f"clblast_test_{routine}", "-q"], text=True)
    passed, failed = (
        sum(map(int, re.findall(rf"(\d+) test\(s\) {outcome}", log)))
        for outcome in ("passed", "failed")
    )
    assert passed and not failed, log
    assert "Starting tests for the 'H" in re.sub(r"\x1b\[\d+m", "", log), "half was not tested"
