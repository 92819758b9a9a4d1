"""VkFFT's generated kernels through pyvkfft, out of place in single precision, against numpy."""

import math

import numpy as np
import pyopencl.array as cla
import scipy.fft
from harness import Target, Work, expect_relative, noise, repeated, workload
from pyvkfft.opencl import VkFFTApp

PIP = ["numpy==2.4.6", "pyopencl==2026.1.5", "scipy==1.17.1", "pyvkfft==2025.1.1"]
APT = ["g++", "ocl-icd-opencl-dev"]
ENV = {"VKFFT_BACKEND": "opencl"}
NATIVE = "scipy.fft on all cores"


def transform(target: Target, shape: tuple[int, ...], dimensions: int) -> Work:
    signal = noise(*shape, dtype=np.complex64)
    axes = range(-dimensions, 0)
    want = np.fft.fftn(signal.astype(np.complex128), axes=axes)
    gigaflop = 5e-9 * signal.size * math.log2(math.prod(shape[-dimensions:]))  # by convention
    if target.native:

        def native() -> np.ndarray:
            return np.asarray(scipy.fft.fftn(signal, axes=axes, workers=-1))

        rates = repeated(gigaflop, native)
        return Work("GFLOP/s", rates, lambda: expect_relative(native(), want, 1e-5))

    queue = target.queue()
    source, spectrum = cla.to_device(queue, signal), cla.empty(queue, shape, signal.dtype)
    plan = VkFFTApp(shape, signal.dtype, queue, ndim=dimensions, inplace=False)

    def step() -> None:
        plan.fft(source, spectrum)
        queue.finish()

    def check() -> None:
        spectrum.set(np.full_like(signal, np.nan))
        step()
        expect_relative(spectrum.get(), want, 1e-5)

    return Work("GFLOP/s", repeated(gigaflop, step), check)


@workload
def batched_1d(target: Target) -> Work:
    return transform(target, (1024, 1024), 1)


@workload
def single_2d(target: Target) -> Work:
    return transform(target, (1024, 1024), 2)
