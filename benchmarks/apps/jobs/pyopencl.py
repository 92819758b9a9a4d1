"""pyopencl's parallel algorithms, against numpy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl.array as cla
from harness import Target, Work, expect_close, expect_relative, noise, repeated, workload
from pyopencl.algorithm import RadixSort
from pyopencl.clrandom import PhiloxGenerator
from pyopencl.scan import InclusiveScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

PIP = ["numpy==2.4.6", "pyopencl==2026.1.5", "mako==1.4.3"]
NATIVE = "numpy, on one core"

COUNT = 1 << 22
UNIT = "Mitem/s"


def integers(count: int, below: int) -> Any:
    return np.random.default_rng(1).integers(0, below, count, np.uint32)


def algorithm(count: int, run: Callable[[], Any], verify: Callable[[Any], None]) -> Work:
    """`run` returns its result, as an array on the device or on the host."""

    def step() -> Any:
        result = run()
        if isinstance(result, cla.Array):
            result.queue.finish()
        return result

    def check() -> None:
        result = step()
        if isinstance(result, cla.Array):
            result.set(np.full(result.shape, 7, result.dtype))  # the next run may get this memory
            del result
            result = step().get()
        verify(result)

    return Work(UNIT, repeated(count / 1e6, step), check)


def upload(queue: Any, values: Any) -> Any:
    """Arrays derived from this one come from a pool, as pyopencl advises for loops."""
    return cla.to_device(queue, values, allocator=MemoryPool(ImmediateAllocator(queue)))


@workload
def scan(target: Target) -> Work:
    values = integers(COUNT, 256)

    def verify(got: Any) -> None:
        expect_close(got, np.cumsum(values, dtype=np.int64), 0)

    if target.native:
        output = np.empty_like(values)
        return algorithm(COUNT, lambda: np.cumsum(values, dtype=np.uint32, out=output), verify)
    source = upload(target.queue(), values)
    sums = cla.empty_like(source)
    kernel = InclusiveScanKernel(source.context, np.uint32, "a + b", neutral="0")
    return algorithm(COUNT, lambda: kernel(source, sums), verify)


@workload
def radix_sort(target: Target) -> Work:
    keys = integers(1 << 18, 1 << 32)

    def verify(got: Any) -> None:
        expect_close(got, np.sort(keys), 0)

    if target.native:
        return algorithm(keys.size, lambda: np.sort(keys), verify)
    source = upload(target.queue(), keys)
    sort = RadixSort(source.context, "uint *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    return algorithm(keys.size, lambda: sort(source, key_bits=32)[0][0], verify)


@workload
def reduction(target: Target) -> Work:
    values = noise(COUNT) + 1  # positive, so that the sum does not cancel

    def verify(got: Any) -> None:
        expect_relative(got, values.sum(dtype=np.float64), 1e-5)

    if target.native:
        return algorithm(COUNT, values.sum, verify)
    source = upload(target.queue(), values)
    return algorithm(COUNT, lambda: cla.sum(source), verify)


def philox(counter: Any, key0: Any, key1: int) -> Any:
    """Philox4x32-10 (Salmon and others, 2011) of (counter, 0, 0, 0): four words for each."""
    a, word = counter.astype(np.uint64), 0xFFFFFFFF
    b = c = d = np.zeros_like(a)
    for turn in range(10):
        first = (key0.astype(np.uint64) + turn * 0x9E3779B9) & word
        second = (key1 + turn * 0xBB67AE85) & word
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (q >> 32) ^ b ^ first, q & word, (p >> 32) ^ d ^ second, p & word
    return np.stack([a, b, c, d], axis=1)


@workload
def random_numbers(target: Target) -> Work:
    if target.native:
        rng, output = np.random.Generator(np.random.Philox(1)), np.empty(COUNT, np.float32)
        return algorithm(
            COUNT,
            lambda: rng.random(dtype=np.float32, out=output),
            lambda got: expect_close(got.mean(), 0.5, 1e-3),
        )
    queue, key = target.queue(), 1234
    numbers = cla.empty(queue, COUNT, np.float32)
    generator = PhiloxGenerator(queue.context, key=[key], counter=[0, 0, 0, 0])

    def check() -> None:
        numbers.set(np.full(COUNT, np.nan, np.float32))
        counter, generator.counter[1:] = generator.counter[0], [0, 0, 0]
        generator.fill_uniform(numbers)
        # The work-items write four numbers each in turn, with their own index in the key.
        (items,), _ = cla._splay(queue.device, COUNT)
        turn, item = np.divmod(np.arange(COUNT // 4), items)
        expect_close(numbers.get(), philox(counter + turn, item, key).ravel() / 2**32, 1e-6)

    def step() -> None:
        generator.fill_uniform(numbers).wait()

    return Work(UNIT, repeated(COUNT / 1e6, step), check)
