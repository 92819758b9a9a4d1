"""dpnp's arrays, whose operations are SYCL kernels, against numpy."""

from collections.abc import Callable
from typing import Any

import dpnp
import numpy as np
from harness import Target, Work, expect_relative, noise, repeated, workload

PIP = ["numpy==2.4.6", "dpctl==0.22.1", "dpnp==0.20.0"]
ENV = {"SYCL_DEVICE_ALLOWLIST": "BackendName:opencl"}
NATIVE = "numpy, on one core"

COUNT = 1 << 22


def formula(
    target: Target, amount: float, compute: Callable[..., Any], *inputs: Any, tolerance: float = 0
) -> Work:
    """`compute` takes numpy or dpnp, then the arrays."""
    if target.native:
        library, arrays = np, list(inputs)
    else:
        library, arrays = dpnp, [dpnp.asarray(each, device=target.kind) for each in inputs]

    def step() -> Any:
        result = compute(library, *arrays)
        if not target.native:
            result.sycl_queue.wait()
        return result

    def check() -> None:
        exact = [each.astype(np.result_type(each, np.int64)) for each in inputs]
        expect_relative(dpnp.asnumpy(step()), compute(np, *exact), tolerance)

    return Work("Mitem/s", repeated(amount / 1e6, step), check)


@workload
def element_wise(target: Target) -> Work:
    def damped(xp: Any, x: Any, y: Any) -> Any:
        return xp.exp(-x * x) * xp.sin(y) + x

    return formula(target, COUNT, damped, noise(COUNT), noise(COUNT, seed=2), tolerance=1e-5)


@workload
def reduction(target: Target) -> Work:
    values = noise(COUNT) + 1  # positive, so that the sum does not cancel
    return formula(target, COUNT, lambda xp, x: xp.sum(x), values, tolerance=1e-4)


@workload
def sort(target: Target) -> Work:
    return formula(target, COUNT // 16, lambda xp, x: xp.sort(x), noise(COUNT // 16))


@workload
def stencil(target: Target) -> Work:
    def neighbours(xp: Any, u: Any) -> Any:
        return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]

    return formula(target, 1024 * 1024, neighbours, noise(1026, 1026), tolerance=1e-5)


@workload
def product(target: Target) -> Work:
    """Of integers, since dpnp hands floats to a host library."""
    a, b = ((100 * noise(256, 256, seed=seed)).astype(np.int32) for seed in (1, 2))
    return formula(target, 256**3, lambda xp, a, b: xp.matmul(a, b), a, b)
