"""lanecl run --explain."""

import re
import sys

from tests.support.c_programs import run

APPLICATION = r'''
import os, signal, numpy as np
from tests.support.kernels import Harness

ocl, source = Harness(), """
kernel void chase(global int *next) {
    int at = get_global_id(0);
    for (int n = 0; n < 3000; n++) at = next[at]; // \x1b[2J
    next[4096 + get_global_id(0)] = at;
}
kernel void count(global int *data) {
    for (int n = 0; n < 3000; n++) {
        while (atomic_cmpxchg(data, 0, 1)) {}
        data[1]++;
        atomic_xchg(data, 0);
    }
}
kernel void cold(global int *data) { *data = 1; }
kernel void unused() {}
"""
for name, size in ("chase", 4096), ("chase", 4096), ("count", 256), ("cold", 1):
    ocl.run(ocl.kernel(source, name=name), size, np.zeros(8192, "i4"), local=size)
os.kill(os.getpid(), signal.SIGKILL)
'''


def explained(*command, status=0, **variables):
    lanecl = [sys.executable, "-m", "lanecl", "run", "--explain", "--"]
    return run(*lanecl, *command, status=status, **variables).stderr


def test_hot_kernels_are_explained_by_line_even_after_a_crash():
    report = explained(sys.executable, "-c", APPLICATION, status=128 + 9, LANECL_CACHE_MIB="0")
    rows = re.findall(r"^ *([\d.]+)% +[\d.]+ +(\d+) +(\d+)  (\w+)$", report, re.MULTILINE)
    assert abs(sum(float(row[0]) for row in rows) - 100) < 0.2
    launches, widths = ({row[3]: int(row[column]) for row in rows} for column in (1, 2))
    assert sum(int(row[1]) for row in rows) == 4 and launches.keys() == {"chase", "count", "cold"}
    assert widths["chase"] > 1 and widths["count"] == 1
    assert re.search(r"4 \| .*at = next\[at\].*\n.*\^ load of next: gathered", report)
    assert re.search(
        r"9 \| .*atomic_cmpxchg.*\n(.*\^.*\n)*.*may wait for another work-item", report
    )
    assert "contiguous" not in report and "\x1b" not in report


def test_command_without_opencl():
    assert "no kernel ran" in explained("true")
