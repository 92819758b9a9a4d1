"""Measures one workload on the one driver that OCL_ICD_VENDORS names. Started by run.py.

Usage: worker.py JOB RESULT, where JOB is a pickled (kernel source, Workload).
"""

from __future__ import annotations

import json
import os
import pickle
import sys
from ctypes import byref, c_char_p
from pathlib import Path
from time import perf_counter

import numpy as np
import opencl as cl
from numpy.typing import NDArray
from spec import Argument, Local, Memory, Workload

WARM_UP_RUNS, WARM_UP_SECONDS = 3, 0.3
TIMED_RUNS, TIMED_SECONDS = 2, 0.2


class WrongResult(Exception):
    """An output differs from its reference."""


class Bench:
    """A workload's memory objects and kernels on the device."""

    def __init__(self, workload: Workload) -> None:
        self.platform, self.device, platforms = cl.POINTER(), cl.POINTER(), cl.UINT()
        cl.get_platform_ids(1, byref(self.platform), byref(platforms))
        if platforms.value != 1:
            raise cl.Error(f"expected one platform, found {platforms.value}")
        kind = cl.DEVICE_TYPES[os.environ.get("YARDSTICK_DEVICE", "cpu")]
        cl.get_device_ids(self.platform, kind, 1, byref(self.device), None)
        self.context = cl.create_context(None, 1, byref(self.device), None, None)
        self.queue = cl.create_queue(self.context, self.device, None)
        self.workload = workload
        self.objects: dict[Memory, int] = {}
        self.kernels: dict[str, int] = {}

        # As in ordinary host code, an argument is set again only when it changes.
        self.steps = []
        current: dict[tuple[str, int], Argument] = {}
        for launch in workload.launches:
            updates = []
            for index, arg in enumerate(launch.args):
                if current.get((launch.kernel, index)) is not arg:
                    current[launch.kernel, index] = arg
                    updates.append((index, *self.encode(arg)))
            sizes = cl.sizes(launch.global_size), cl.sizes(launch.local_size)
            self.steps.append((launch.kernel, updates, (len(launch.global_size), None, *sizes)))

    def encode(self, arg: Argument) -> tuple[int, bytes | None]:
        """The size and value that clSetKernelArg takes."""
        if isinstance(arg, Local):
            return arg.nbytes, None
        if isinstance(arg, Memory):
            if arg not in self.objects:
                self.objects[arg] = self.allocate(arg)
            arg = np.uintp(self.objects[arg])
        return arg.nbytes, arg.tobytes()

    def allocate(self, memory: Memory) -> int:
        flags = cl.MEM_READ_ONLY if memory.role == "input" else cl.MEM_READ_WRITE
        if not memory.image:
            return cl.create_buffer(self.context, flags, memory.data.nbytes, None)
        layout = (cl.UINT * 2)(cl.RGBA, cl.UNORM_INT8)
        desc = cl.ImageDesc(cl.MEM_OBJECT_IMAGE2D, memory.data.shape[1::-1])
        return cl.create_image(self.context, flags, layout, byref(desc), None)

    def transfer(self, memory: Memory, host: NDArray, write: bool) -> None:
        span: tuple[object, ...]
        if memory.image:
            call = cl.write_image if write else cl.read_image
            span = (cl.sizes((0, 0, 0)), cl.sizes((*host.shape[1::-1], 1)), 0, 0)
        else:
            call = cl.write_buffer if write else cl.read_buffer
            span = (0, host.nbytes)
        call(self.queue, self.objects[memory], True, *span, host.ctypes.data, *cl.NO_EVENTS)

    def restore(self, *roles: str) -> None:
        for memory in self.objects:
            if memory.role in roles:
                self.transfer(memory, memory.data, write=True)
        cl.finish(self.queue)

    def build(self, code: str) -> float:
        """Builds the program and creates its kernels; returns the seconds taken."""
        names = dict.fromkeys(launch.kernel for launch in self.workload.launches)
        start = perf_counter()
        program = cl.create_program(self.context, 1, byref(c_char_p(code.encode())), None)
        try:
            cl.build_program(program, 1, byref(self.device), b"", None, None)
        except cl.Error as error:
            log = cl.text(cl.get_build_info, program, self.device, cl.PROGRAM_BUILD_LOG)
            raise cl.Error(f"{error}: {log}") from None
        self.kernels = {name: cl.create_kernel(program, name.encode()) for name in names}
        return perf_counter() - start

    def run(self) -> float:
        """Restores the state and runs every launch; returns the seconds the launches took."""
        self.restore("state")
        start = perf_counter()
        for name, updates, ndrange in self.steps:
            kernel = self.kernels[name]
            for update in updates:
                cl.set_kernel_arg(kernel, *update)
            cl.enqueue_kernel(self.queue, kernel, *ndrange, *cl.NO_EVENTS)
        cl.finish(self.queue)
        return perf_counter() - start

    def repeat(self, runs: int, seconds: float) -> list[float]:
        """The times of at least `runs` runs, which together last at least `seconds`."""
        times: list[float] = []
        start = perf_counter()
        while len(times) < runs or perf_counter() - start < seconds:
            times.append(self.run())
        return times

    def check(self) -> None:
        for expect in self.workload.expected:
            got = expect.memory.data.copy()
            self.transfer(expect.memory, got, write=False)
            if problem := expect.mismatch(got):
                raise WrongResult(problem)


def measure(code: str, workload: Workload) -> dict[str, float | str]:
    # The first run and the last are both checked: a tiered compiler runs different code in them.
    bench = Bench(workload)
    bench.restore("input", "output")
    first = bench.build(code) + bench.run()
    bench.check()

    bench.repeat(WARM_UP_RUNS, WARM_UP_SECONDS)
    times = bench.repeat(TIMED_RUNS, TIMED_SECONDS)
    bench.restore("output")
    times.append(bench.run())
    bench.check()

    version = cl.text(cl.get_platform_info, bench.platform, cl.PLATFORM_VERSION)
    return {"ms": min(times) * 1e3, "first_ms": first * 1e3, "version": version}


def main() -> None:
    job, result = map(Path, sys.argv[1:])
    with job.open("rb") as file:
        code, workload = pickle.load(file)
    try:
        report = measure(code, workload)
    except (cl.Error, WrongResult) as error:
        report = {"error": str(error)}
    result.write_text(json.dumps(report))


if __name__ == "__main__":
    main()
