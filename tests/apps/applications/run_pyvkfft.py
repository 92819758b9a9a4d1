"""Radix, Rader and Bluestein transforms against numpy's."""

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyvkfft.fft import fftn, ifftn

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
rng = np.random.default_rng(1)
wrong = {}
for shape, dtype in [
    ((4096,), np.complex64),
    ((36, 243), np.complex64),
    ((10, 800), np.complex128),
    ((8, 1031), np.complex64),
    ((4, 136), np.complex64),
]:
    values = (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)
    spectrum = fftn(pyopencl.array.to_device(queue, values))
    for name, got, want in (
        ("forward", spectrum.get(), np.fft.fftn(values.astype(np.complex128))),
        ("inverse", ifftn(spectrum).get(), values),
    ):
        error = np.linalg.norm(got - want) / np.linalg.norm(want)
        if not error < 50 * np.finfo(dtype).eps:
            wrong[shape, name] = error
assert not wrong, wrong
