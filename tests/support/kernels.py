"""Builds and runs kernels on numpy arrays.

(result,) = ocl.run("kernel void k(global int *o) {...}", 64, np.zeros(64, "i4"))
"""

import numpy as np
import pyopencl


class Harness:
    def __init__(self, queue=None):
        self.queue = queue or pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
        self.context, self.device = self.queue.context, self.queue.device

    def build(self, source, options=""):
        return pyopencl.Program(self.context, source).build(options)

    def kernel(self, source, options="", name="k"):
        return pyopencl.Kernel(self.build(source, options), name)

    def put(self, array):
        flags = pyopencl.mem_flags.COPY_HOST_PTR
        return pyopencl.Buffer(self.context, flags, hostbuf=np.ascontiguousarray(array))

    def get(self, buffer, dtype):
        result = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
        pyopencl.enqueue_copy(self.queue, result, buffer)
        return result

    def run(self, kernel, size, *arguments, local=None, offset=None, options=""):
        """Runs a kernel, or the `k` of a source. Returns what each array argument then holds."""
        if not isinstance(kernel, pyopencl.Kernel):
            kernel = self.kernel(kernel, options)
        size, local, offset = ((n,) if isinstance(n, int) else n for n in (size, local, offset))
        buffers = {i: self.put(a) for i, a in enumerate(arguments) if isinstance(a, np.ndarray)}
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, buffers.get(index, argument))
        pyopencl.enqueue_nd_range_kernel(self.queue, kernel, size, local, offset).wait()
        return [
            self.get(buffer, arguments[index].dtype).reshape(arguments[index].shape)
            for index, buffer in buffers.items()
        ]


def device_queue(context, size=None, is_default=True):
    flags = pyopencl.command_queue_properties
    wanted = flags.ON_DEVICE | flags.OUT_OF_ORDER_EXEC_MODE_ENABLE
    listed = [pyopencl.queue_properties.PROPERTIES, wanted | is_default * flags.ON_DEVICE_DEFAULT]
    sized = [pyopencl.queue_properties.SIZE, size] if size else []
    return pyopencl.CommandQueue(context, properties=listed + sized)
