"""Runs each workload once on the one driver that OCL_ICD_VENDORS names, and checks its result.

Usage: check.py [NAME ...]. Nothing is timed, so this also suits an emulator.
"""

from __future__ import annotations

import sys

import numpy as np
import opencl as cl
from run import HERE, SEED
from worker import Bench, WrongResult
from workloads import WORKLOADS


def is_right(name: str) -> bool:
    bench = Bench(WORKLOADS[name](np.random.default_rng(SEED)))
    try:
        bench.restore("input", "output")
        bench.build((HERE / "kernels" / f"{name}.cl").read_text())
        bench.run()
        bench.check()
    except (cl.Error, WrongResult) as error:
        print(f"{name}: FAIL: {error}", flush=True)
        return False
    print(f"{name}: right", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(not all([is_right(name) for name in sys.argv[1:] or WORKLOADS]))
