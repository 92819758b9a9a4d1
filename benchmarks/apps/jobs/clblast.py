"""CLBlast through its C interface, with the parameters that its database picks for the device."""

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_float, c_size_t, c_void_p
from typing import Any

import numpy as np
import pyopencl.array as cla
from harness import FOLDER, Target, Work, expect_relative, noise, repeated, workload
from numpy.typing import NDArray

PIP = ["numpy==2.4.6", "pyopencl==2026.1.5"]
UNPACK = ["libclblast1=1.5.3*"]
NATIVE = "numpy with OpenBLAS"

ROW_MAJOR, NO_TRANSPOSE = 101, 111
Arguments = Callable[[list[Any], list[Any], list[Any]], list[Any]]


def product(
    target: Target, routine: str, a: NDArray[Any], b: NDArray[Any], arguments: Arguments
) -> Work:
    """`a @ b` by a routine. `arguments` orders its inputs and output, each a buffer and offset."""
    want = np.atleast_1d(a.astype(np.float64) @ b.astype(np.float64))
    gigaflop = 2e-9 * want.size * len(b)
    tolerance = 1e-12 if a.dtype == np.float64 else 1e-4
    if target.native:
        rates = repeated(gigaflop, lambda: a @ b)
        return Work("GFLOP/s", rates, lambda: expect_relative(np.ravel(a @ b), want.ravel(), 1e-3))

    queue = target.queue()
    library = ctypes.CDLL(str(next(FOLDER.glob("usr/lib/*/libclblast.so.1"))))
    arrays = [cla.to_device(queue, x) for x in (a, b, np.zeros(want.shape, a.dtype))]
    values = arguments(*([c_void_p(x.data.int_ptr), c_size_t(0)] for x in arrays))

    def step() -> None:
        if status := library[routine](*values, ctypes.byref(c_void_p(queue.int_ptr)), None):
            raise RuntimeError(f"{routine} returned {status}")
        queue.finish()

    def check() -> None:
        arrays[2].set(np.full(want.shape, 1e9, a.dtype))  # not NaN, which a beta of 0 would keep
        step()
        expect_relative(arrays[2].get(), want, tolerance)

    return Work("GFLOP/s", repeated(gigaflop, step), check)


def gemm(target: Target, routine: str, real: Any, size: int) -> Work:
    n, layout = c_size_t(size), (ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE)
    return product(
        target,
        routine,
        noise(size, size, dtype=real),
        noise(size, size, dtype=real, seed=2),
        lambda a, b, c: [*layout, n, n, n, real(1), *a, n, *b, n, real(0), *c, n],
    )


@workload
def sgemm(target: Target) -> Work:
    return gemm(target, "CLBlastSgemm", c_float, 1024)


@workload
def dgemm(target: Target) -> Work:
    """Small enough for CLBlast's other, direct kernel."""
    return gemm(target, "CLBlastDgemm", c_double, 512)


@workload
def sgemv(target: Target) -> Work:
    n, one, layout = c_size_t(4096), c_size_t(1), (ROW_MAJOR, NO_TRANSPOSE)
    return product(
        target,
        "CLBlastSgemv",
        noise(n.value, n.value),
        noise(n.value, seed=2),
        lambda a, x, y: [*layout, n, n, c_float(1), *a, n, *x, one, c_float(0), *y, one],
    )


@workload
def sdot(target: Target) -> Work:
    n, one = c_size_t(1 << 22), c_size_t(1)
    return product(
        target,
        "CLBlastSdot",
        noise(n.value) + 1,  # positive, so that the sum does not cancel
        noise(n.value, seed=2) + 1,
        lambda x, y, dot: [n, *dot, *x, one, *y, one],
    )
