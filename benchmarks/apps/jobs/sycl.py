"""The SYCL kernels of sycl.cpp, compiled by DPC++, on unified shared memory."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from harness import FOLDER, Target, Work, expect_relative, noise, repeated, workload

PIP = ["numpy==2.4.6"]
APT = ["g++"]
CONDA = ["dpcpp_impl_linux-64=2025.3.2"]
COMPILE = "conda/bin/icpx -fsycl -O2 -fPIC -shared -Wl,-rpath,$ORIGIN/conda/lib -o sycl.so"
ENV = {"SYCL_DEVICE_ALLOWLIST": "BackendName:opencl"}

COUNT = 1 << 22


@cache
def library(target: Target) -> Any:
    loaded = ctypes.CDLL(str(FOLDER / "sycl.so"))
    loaded.choose_device(target.kind == "gpu")
    loaded.allocate.restype = ctypes.POINTER(ctypes.c_float)
    return loaded


def shared(target: Target, values: Any) -> Any:
    address = library(target).allocate(ctypes.c_size_t(values.size))
    copy = np.ctypeslib.as_array(address, (values.size,))
    copy[:] = values.ravel()
    return copy


def kernel(target: Target, name: str, amount: int, want: Any, size: int, *inputs: Any) -> Work:
    arrays = [shared(target, each) for each in (np.zeros_like(want), *inputs)]
    arguments = [*(each.ctypes for each in arrays), ctypes.c_size_t(size)]

    def step() -> None:
        library(target)[name](*arguments)

    def check() -> None:
        arrays[0][:] = np.nan
        step()
        expect_relative(arrays[0], want.ravel(), 0 if name == "sort" else 1e-4)

    return Work("Mitem/s", repeated(amount / 1e6, step), check)


@workload
def element_wise(target: Target) -> Work:
    x, y = noise(COUNT), noise(COUNT, seed=2)
    return kernel(target, "element_wise", COUNT, np.exp(-x * x) * np.sin(y) + x, COUNT, x, y)


@workload
def reduction(target: Target) -> Work:
    x, y = noise(COUNT) + 1, noise(COUNT, seed=2) + 1
    return kernel(target, "reduction", COUNT, np.array([x.astype(float) @ y]), COUNT, x, y)


@workload
def sort(target: Target) -> Work:
    x = noise(COUNT // 16)
    return kernel(target, "sort", x.size, np.sort(x), x.size, x)


@workload
def stencil(target: Target) -> Work:
    u = noise(1026, 1026)
    want = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return kernel(target, "stencil", want.size, want, 1024, u)


@workload
def tiled_product(target: Target) -> Work:
    a, b = noise(512, 512), noise(512, 512, seed=2)
    return kernel(target, "tiled_product", 512**3, a.astype(float) @ b, 512, a, b)
