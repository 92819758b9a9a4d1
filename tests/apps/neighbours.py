"""Runs numba and every OpenCL platform in one process, by turns. Each brings an LLVM of its own.

OCL_ICD_VENDORS=FOLDER_WITH_SEVERAL_ICD_FILES python tests/apps/neighbours.py
"""

import numba
import numpy as np
import pyopencl as cl

values = np.arange(1 << 16, dtype=np.int32)
contexts = [cl.Context(platform.get_devices()) for platform in cl.get_platforms()]
for factor in (2, 3, 5):
    scaled = numba.njit(parallel=True)(lambda x, by: x * by)
    assert np.array_equal(scaled(values, factor), values * factor)
    for context in contexts:
        queue = cl.CommandQueue(context)
        source = f"kernel void k(global int *x) {{ x[get_global_id(0)] *= {factor}; }}"
        buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        cl.Program(context, source).build().k(queue, values.shape, None, buffer)
        result = np.empty_like(values)
        cl.enqueue_copy(queue, result, buffer)
        assert np.array_equal(result, values * factor)
print(*(context.devices[0].platform.name for context in contexts), sep="\n")
