import numpy as np
import pyopencl
import pytest


def ints(ocl, source, count=1, options="", size=1, local=None):
    """What the kernel `k` leaves in its only argument, a zeroed array of ints."""
    (out,) = ocl.run(source, size, np.zeros(count, "i4"), options=options, local=local)
    return out.tolist()


def failure(ocl, source, options=""):
    """The error of a build that must fail. Its text holds the log."""
    with pytest.raises(pyopencl.Error) as caught:
        ocl.build(source, options)
    return caught.value
