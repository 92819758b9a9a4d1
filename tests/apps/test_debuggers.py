"""gdb and perf know a kernel's lines, variables and name."""

import os
import re
import subprocess
import sys

SOURCE = """typedef struct { int low, high; } Pair;
int twice(int number) {
    return 2 * number;
}
kernel void mirror(global int *out, Pair bounds) {
    local int tile[4];
    int item = get_local_id(0);
    float2 point = (float2)(item, 0.5f);
    tile[item] = twice(item + bounds.low);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = tile[3 - item];
}
"""
HOST = """
import sys, numpy as np
from tests.support.kernels import Harness
ocl = Harness()
kernel = ocl.kernel(sys.argv[1], sys.argv[2], "mirror")
print("result", *ocl.run(kernel, 4, np.zeros(4, "i4"), np.int32([10, 20]).tobytes(), local=4)[0])
"""
BUSY_HOST = """
import numpy as np
from tests.support.kernels import Harness
ocl = Harness()
source = '''kernel void churn(global uint *o) {
    uint x = get_global_id(0);
    for (int i = 0; i < 1 << 22; i++) x = x * x + i;
    o[get_global_id(0)] = x; }'''
ocl.run(ocl.kernel(source, name="churn"), 256, np.zeros(256, "u4"))
"""


def output_of(*command, **variables):
    environment = {**os.environ, **variables}
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def debug(options, *commands, **variables):
    """It stops before the exit, as gdb fails if a thread starts while the process ends."""
    commands = "set breakpoint pending on", "break _exit", *commands
    script = [word for each in commands for word in ("-ex", each)]
    host = sys.executable, "-c", HOST, SOURCE, options
    return output_of("gdb", "-nx", "-batch", *script, "--args", *host, **variables)


def test_gdb_stops_at_a_line_and_shows_that_work_items_variables(tmp_path):
    (tmp_path / "mirror.cl").write_text(SOURCE)
    output = debug(
        f"-cl-opt-disable -s {tmp_path}/mirror.cl",
        *("break mirror.cl:11 if item == 2", "run"),
        *("print item", "print point", "print tile", "print bounds", "print *out@2"),
        "continue",
    )
    assert "11\t    out[item] = tile[3 - item];" in output
    assert re.findall(r"^\$\d = (.*)", output, re.MULTILINE) == [
        "2",
        "{2, 0.5}",
        "{20, 22, 24, 26}",
        "{low = 10, high = 20}",
        "{26, 24}",
    ]
    assert "result 26 24 22 20" in output


def test_gdb_finds_the_source_of_an_unchanged_application():
    commands = "break twice", "run", "print number", "backtrace 2", "list 3,3"
    output = debug("", *commands, LANECL_BUILD_OPTIONS="-cl-opt-disable")
    assert "$1 = 10" in output
    assert re.search(r"#\d .*mirror \(.*\.cl:9", output)
    assert "3\t    return 2 * number;" in output


def test_gdb_knows_the_work_items_ids(tmp_path):
    (tmp_path / "mirror.cl").write_text(SOURCE)
    output = debug(
        f"-cl-opt-disable -s {tmp_path}/mirror.cl",
        *("tbreak mirror.cl:3 if get_global_id(0) == 1", "run", "print number"),
        *("break mirror.cl:11 if get_local_id(0) == 3", "continue", "print item"),
        *("print get_group_id(0)", "print __global_id"),
    )
    assert re.findall(r"^\$\d = (.*)", output, re.MULTILINE) == ["11", "3", "0", "{3, 0, 0}"]


def test_gdb_knows_the_lines_of_optimised_code(tmp_path):
    (tmp_path / "mirror.cl").write_text(SOURCE)
    output = debug(f"-g -s {tmp_path}/mirror.cl", "break mirror", "run", "info line 11")
    assert re.search(r'Line 11 of ".*mirror.cl" starts at address', output)


def test_perf_names_the_kernel(tmp_path):
    data = tmp_path / "perf.data"
    output_of(
        "perf", "record", "-e", "cpu-clock:u", "-N", "-o", data, sys.executable, "-c", BUSY_HOST
    )
    assert "churn.kernel" in output_of("perf", "report", "--stdio", "-i", data, "--sort", "symbol")
