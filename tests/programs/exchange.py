"""Passes a program's binary between machines: `python -m tests.programs.exchange STEP FILE`.

`write` builds some random kernels and saves their binary. `run` loads it, and checks their results.
"""

import sys
from pathlib import Path

import pyopencl as cl

from tests.compiler.random_kernels.differential import build, fault
from tests.compiler.random_kernels.generator import RandomKernel

if __name__ == "__main__":
    step, path = sys.argv[1], Path(sys.argv[2])
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    kernels = list(map(RandomKernel, range(5)))
    if step == "write":
        path.write_bytes(build(queue, kernels).binaries[0])
    else:
        program = cl.Program(queue.context, [queue.device], [path.read_bytes()]).build()
        faults = (fault(queue, program, kernel, seed, 1) for seed, kernel in enumerate(kernels))
        sys.exit("\n".join(filter(None, faults)) or None)
