"""Measures the common math functions on several drivers. The first is the subject.

    python benchmarks/math/throughput.py lanecl=VENDORS_DIR pocl=VENDORS_DIR intel=VENDORS_DIR

Each kernel is `out[i] = f(x[i])` over a million values. Times are nanoseconds a value, the best
of several runs in each of several processes. A result that differs from numpy's stops the run.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl

sys.path.append(str(Path(__file__).resolve().parent.parent))
from comparison import Driver

COUNT = 1 << 20
CHECKED = 4096
LAUNCHES = 4
RUNS = 5
SECONDS = 0.2  # at least, so that a driver that recompiles hot kernels gets to do so

# The reference, then the range of each argument.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "exp": (np.exp, (-20, 20)),
    "exp2": (np.exp2, (-20, 20)),
    "exp10": (lambda x: 10**x, (-10, 10)),
    "expm1": (np.expm1, (-5, 5)),
    "log": (np.log, (0.01, 100)),
    "log2": (np.log2, (0.01, 100)),
    "log10": (np.log10, (0.01, 100)),
    "log1p": (np.log1p, (-0.9, 10)),
    "pow": (np.power, (0.1, 10), (-5, 5)),
    "sin": (np.sin, (-10, 10)),
    "cos": (np.cos, (-10, 10)),
    "tan": (np.tan, (-10, 10)),
    "asin": (np.arcsin, (-1, 1)),
    "acos": (np.arccos, (-1, 1)),
    "atan": (np.arctan, (-10, 10)),
    "atan2": (np.arctan2, (-10, 10), (-10, 10)),
    "sinh": (np.sinh, (-10, 10)),
    "cosh": (np.cosh, (-10, 10)),
    "tanh": (np.tanh, (-5, 5)),
    "erf": (np.vectorize(math.erf), (-4, 4)),
    "erfc": (np.vectorize(math.erfc), (-4, 4)),
    "sqrt": (np.sqrt, (0.01, 100)),
    "rsqrt": (lambda x: x**-0.5, (0.01, 100)),
    "cbrt": (np.cbrt, (-100, 100)),
    "hypot": (np.hypot, (-10, 10), (-10, 10)),
    "fmod": (np.fmod, (-100, 100), (1, 10)),
    "round": (lambda x: np.trunc(x + np.copysign(0.5, x)), (-100, 100)),
}
REDUCED = ("exp", "log", "sin", "cos", "tan", "rsqrt")
# By the title of its table: the type, the names' prefix, and which functions.
GROUPS = {
    "float": ("float", "", tuple(FUNCTIONS)),
    "double": ("double", "", tuple(FUNCTIONS)),
    "native": ("float", "native_", REDUCED),
    "half": ("float", "half_", REDUCED),
}

Times = dict[str, dict[str, float]]  # by group, then by function


def measure(queue: pyopencl.CommandQueue, real: str, prefix: str, name: str) -> float:
    reference, *ranges = FUNCTIONS[name]
    rng = np.random.default_rng(1)
    arrays = [rng.uniform(*span, COUNT).astype(real[0]) for span in ranges]
    parameters = "".join(f", global const {real} *x{n}" for n in range(len(arrays)))
    arguments = ", ".join(f"x{n}[i]" for n in range(len(arrays)))
    source = f"""kernel void k(global {real} *out{parameters}) {{
        size_t i = get_global_id(0);
        out[i] = {prefix}{name}({arguments});
    }}"""
    kernel = pyopencl.Kernel(pyopencl.Program(queue.context, source).build(), "k")
    flags = pyopencl.mem_flags.COPY_HOST_PTR
    buffers = [pyopencl.Buffer(queue.context, flags, hostbuf=a) for a in (arrays[0], *arrays)]
    kernel.set_args(*buffers)
    runs: list[float] = []
    while len(runs) < RUNS or sum(runs[1:]) < SECONDS:
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            pyopencl.enqueue_nd_range_kernel(queue, kernel, (COUNT,), (256,))
        queue.finish()
        runs.append(time.perf_counter() - start)
    got = np.empty(CHECKED, arrays[0].dtype)
    pyopencl.enqueue_copy(queue, got, buffers[0])
    want = reference(*(array[:CHECKED].astype("d") for array in arrays))
    if prefix:
        right = np.isclose(got, want, rtol=1e-2, atol=1e-3).mean() > 0.99
    else:
        right = np.allclose(got, want, rtol=32 * np.finfo(got.dtype).eps, atol=0)
    if not right:
        sys.exit(f"{prefix}{name} of {real} is wrong")
    return min(runs) * 1e9 / (LAUNCHES * COUNT)


def measure_all(only: list[str]) -> Times:
    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices())
    queue = pyopencl.CommandQueue(context)
    return {
        group: {name: measure(queue, real, prefix, name) for name in names if name in only}
        for group, (real, prefix, names) in GROUPS.items()
    }


def run_worker(driver: Driver, home: Path, only: str) -> Times:
    environment = driver.environment(home) | {"PYOPENCL_NO_CACHE": "1"}
    command = [sys.executable, "-W", "ignore", __file__, "--only", only]
    times: Times = json.loads(subprocess.check_output(command, env=environment))
    return times


def best_times(group: str, rounds: dict[str, list[Times]]) -> dict[str, Any]:
    """Each function's best time on each driver, and the best peer's over the subject's."""
    rows = {}
    for name in next(iter(rounds.values()))[0][group]:
        best = {who: min(times[group][name] for times in each) for who, each in rounds.items()}
        subject, *peers = best.values()
        rows[name] = {"ns": best, "ratio": min(peers, default=subject) / subject}
    return rows


def report(group: str, names: list[str], rows: dict[str, Any]) -> None:
    print(f"\n| {group}, ns | {' | '.join(names)} | ratio |\n|---|{'--:|' * (len(names) + 1)}")
    for name, row in rows.items():
        times = " | ".join(f"{ns:.3f}" for ns in row["ns"].values())
        print(f"| {name} | {times} | {row['ratio']:.2f} |")
    if rows:
        mean = statistics.geometric_mean(row["ratio"] for row in rows.values())
        print(f"| geometric mean |{' |' * len(names)} {mean:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drivers", nargs="*", type=Driver.parse, metavar="NAME=VENDORS_DIR")
    parser.add_argument("--only", default=",".join(FUNCTIONS), metavar="A,B")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    options = parser.parse_args()
    if not options.drivers:
        print(json.dumps(measure_all(options.only.split(","))))
        return
    names = [driver.name for driver in options.drivers]
    rounds: dict[str, list[Times]] = {name: [] for name in names}
    with tempfile.TemporaryDirectory() as home:
        for _ in range(options.rounds):
            for driver in options.drivers:
                rounds[driver.name].append(run_worker(driver, Path(home), options.only))
    groups = {group: best_times(group, rounds) for group in GROUPS}
    for group, rows in groups.items():
        report(group, names, rows)
    if options.json:
        results = {"subject": names[0], "peers": names[1:], "groups": groups}
        options.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
