"""Inputs, launches and reference results. Workload NAME runs kernels/NAME.cl."""

from __future__ import annotations

import hashlib
import itertools
import math

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint32 as u32
from numpy.random import Generator
from numpy.typing import NDArray
from spec import (
    Argument,
    Expect,
    Factory,
    Launch,
    Local,
    Workload,
    output,
    round_up,
    sample,
    source,
    state,
    uniform,
)

WORKLOADS: dict[str, Factory] = {}


def workload(factory: Factory) -> Factory:
    WORKLOADS[factory.__name__] = factory
    return factory


@workload
def vecadd(rng: Generator) -> Workload:
    n = 8_000_003
    a, b, c = uniform(rng, n), uniform(rng, n), output(n)
    launch = Launch("vecadd", (round_up(n, 256),), (256,), [source(a), source(b), c, i32(n)])
    return Workload([launch] * 6, [Expect(c, a + b)])


@workload
def saxpy(rng: Generator) -> Workload:
    n, steps, alpha = 4_000_000, 4, f32(0.7)
    x, y = uniform(rng, n), state(uniform(rng, n))
    launch = Launch("saxpy", (240 * 256,), (256,), [i32(n), alpha, source(x), y])
    return Workload([launch] * steps, [Expect(y, y.data + steps * alpha * x, atol=2e-6)])


def gemm(rng: Generator, kernel: str, m: int, n: int, k: int, block: int = 1) -> Workload:
    a, b, c = uniform(rng, (m, k)), uniform(rng, (k, n)), output((m, n))
    size = (round_up(n // block, 16), round_up(m // block, 16))
    launch = Launch(kernel, size, (16, 16), [i32(m), i32(n), i32(k), source(a), source(b), c])
    return Workload([launch], [Expect(c, a.astype(f64) @ b, atol=5e-4)])


@workload
def sgemm_naive(rng: Generator) -> Workload:
    return gemm(rng, "sgemm_naive", 600, 500, 550)


@workload
def sgemm_tiled(rng: Generator) -> Workload:
    return gemm(rng, "sgemm_tiled", 704, 640, 576)


@workload
def sgemm_blocked(rng: Generator) -> Workload:
    return gemm(rng, "sgemm_blocked", 768, 896, 640, block=4)


@workload
def transpose(rng: Generator) -> Workload:
    width, height = 3000, 2500
    matrix, out = uniform(rng, (height, width)), output((width, height))
    size = (round_up(width, 16), round_up(height, 16))
    launch = Launch("transpose", size, (16, 16), [source(matrix), out, i32(width), i32(height)])
    return Workload([launch] * 2, [Expect(out, matrix.T.copy())])


@workload
def reduce(rng: Generator) -> Workload:
    level = source(uniform(rng, 8_000_000, 0, 1))
    want = level.data.astype(f64)
    launches, expected = [], []
    while (n := len(want)) > 1:
        want = np.add.reduceat(want, np.arange(0, n, 512))
        sums = output(len(want))
        launches.append(
            Launch("reduce", (len(want) * 256,), (256,), [level, sums, Local(1024), u32(n)])
        )
        expected.append(Expect(sums, want, rtol=1e-5))
        level = sums
    return Workload(launches, expected)


@workload
def scan(rng: Generator) -> Workload:
    blocks, groups = 8192, 16
    n = blocks * 512
    values = rng.integers(0, 100, n, u32)
    sums, block_totals, block_sums = output(n, u32), output(blocks, u32), output(blocks, u32)
    group_totals, group_sums, total = output(groups, u32), output(groups, u32), output(1, u32)
    tree = Local(512 * 4)
    launches = [
        Launch("scan_blocks", (n // 2,), (256,), [source(values), sums, block_totals, tree]),
        Launch(
            "scan_blocks", (blocks // 2,), (256,), [block_totals, block_sums, group_totals, tree]
        ),
        Launch(
            "scan_blocks", (groups // 2,), (groups // 2,), [group_totals, group_sums, total, tree]
        ),
        Launch("add_offsets", (blocks // 2,), (256,), [block_sums, group_sums]),
        Launch("add_offsets", (n // 2,), (256,), [sums, block_sums]),
    ]
    inclusive = np.cumsum(values, dtype=u32)
    return Workload(launches, [Expect(sums, inclusive - values), Expect(total, inclusive[-1:])])


@workload
def bitonic(rng: Generator) -> Workload:
    log_n = 18
    keys = state(rng.integers(0, 1 << 31, 1 << log_n, u32))
    launches = [
        Launch("bitonic", (1 << (log_n - 1),), None, [keys, u32(2 << stage), u32(1 << step)])
        for stage in range(log_n)
        for step in range(stage, -1, -1)
    ]
    return Workload(launches, [Expect(keys, np.sort(keys.data))])


@workload
def histogram(rng: Generator) -> Workload:
    n = 16_000_000
    data = rng.integers(0, 128, n, np.uint8) + rng.integers(0, 129, n, np.uint8)
    bins = state(np.zeros(256, u32))
    launch = Launch("histogram", (240 * 256,), (256,), [source(data), u32(n), bins])
    return Workload([launch], [Expect(bins, np.bincount(data, minlength=256))])


@workload
def conv2d(rng: Generator) -> Workload:
    width, height, radius = 2560, 1440, 2
    picture, weights = uniform(rng, (height, width)), uniform(rng, (2 * radius + 1,) * 2)
    out = output((height, width))
    padded = np.pad(picture.astype(f64), radius, mode="edge")
    want = np.zeros((height, width))
    for (y, x), weight in np.ndenumerate(weights):
        want += weight * padded[y : y + height, x : x + width]
    args = (source(picture), out, source(weights), i32(width), i32(height), i32(radius))
    return Workload([Launch("conv2d", (width, height), None, args)], [Expect(out, want, atol=2e-5)])


@workload
def stencil3d(rng: Generator) -> Workload:
    nx, ny, nz, steps = 256, 160, 96, 6
    want = uniform(rng, (nz, ny, nx))
    grid, spare = state(want), output(want.shape)
    constants = (i32(nx), i32(ny), i32(nz), f32(0.4), f32(0.1))
    launches = []
    for _ in range(steps):
        launches.append(Launch("stencil3d", (nx, ny, nz), (32, 4, 2), [grid, spare, *constants]))
        grid, spare = spare, grid
        around = sum(np.roll(want, shift, axis) for axis in range(3) for shift in (-1, 1))
        want[1:-1, 1:-1, 1:-1] = (0.4 * want + 0.1 * around)[1:-1, 1:-1, 1:-1]
    return Workload(launches, [Expect(grid, want, atol=2e-6)])


@workload
def spmv(rng: Generator) -> Workload:
    n = 250_000
    row_of = np.repeat(np.arange(n), rng.geometric(1 / 20, n))
    row_start = np.searchsorted(row_of, np.arange(n + 1)).astype(i32)
    columns = ((row_of + rng.integers(-5000, 5000, len(row_of))) % n).astype(i32)
    values, x, y = uniform(rng, len(row_of)), uniform(rng, n), output(n)
    args = (i32(n), source(row_start), source(columns), source(values), source(x), y)
    want = np.bincount(row_of, values.astype(f64) * x[columns], n)
    launch = Launch("spmv", (round_up(n, 128),), (128,), args)
    return Workload([launch] * 6, [Expect(y, want, atol=5e-5)])


@workload
def nbody(rng: Generator) -> Workload:
    n, softening = 6144, 0.01
    bodies, out = uniform(rng, (n, 4), 0, 1), output((n, 4))
    rows = sample(rng, n, 512)
    delta = bodies[None, :, :3].astype(f64) - bodies[rows, None, :3]
    pull = bodies[:, 3] * ((delta**2).sum(axis=2) + softening) ** -1.5
    want = np.pad(np.einsum("ij,ijk->ik", pull, delta), ((0, 0), (0, 1)))
    args = (source(bodies), out, i32(n), f32(softening), Local(256 * 16))
    launch = Launch("nbody", (n,), (256,), args)
    return Workload([launch], [Expect(out, want, rtol=2e-5, atol=0.03, rows=rows)])


@workload
def blackscholes(rng: Generator) -> Workload:
    n, rate, volatility = 6_000_000, 0.02, 0.3
    inputs = [uniform(rng, n, 10, 50), uniform(rng, n, 10, 50), uniform(rng, n, 0.25, 10)]
    call, put = output(n), output(n)
    rows = sample(rng, n, 100_000)
    spot, strike, years = (values[rows].astype(f64) for values in inputs)
    cdf = np.vectorize(lambda d: math.erfc(-d / math.sqrt(2)) / 2)
    spread, discounted = volatility * np.sqrt(years), strike * np.exp(-rate * years)
    d1 = np.log(spot / discounted) / spread + spread / 2
    want = spot * cdf(d1) - discounted * cdf(d1 - spread)
    args: list[Argument] = [*map(source, inputs), f32(rate), f32(volatility), call, put]
    expected = [
        Expect(call, want, atol=1e-4, rows=rows),
        Expect(put, want - spot + discounted, atol=1e-4, rows=rows),
    ]
    return Workload([Launch("blackscholes", (n,), None, args)], expected)


@workload
def mandelbrot(rng: Generator) -> Workload:
    width, height, left, top, pitch, limit = 1280, 960, -2.0, -0.9375, 1 / 512, 256
    out = output(width * height, i32)
    rows = sample(rng, width * height, 50_000)
    c = (left + rows % width * pitch) + 1j * (top + rows // width * pitch)
    z, want = np.zeros_like(c), np.zeros(len(rows), i32)
    for _ in range(limit):
        inside = np.abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        want += inside
    args = (out, i32(width), f32(left), f32(top), f32(pitch), i32(limit))
    launch = Launch("mandelbrot", (width, height), (16, 16), args)
    return Workload([launch], [Expect(out, want, rows=rows, outliers=0.01)])


@workload
def lennard_jones(rng: Generator) -> Workload:
    side, cutoff2 = 40, 6.25
    n = side**3
    cells = np.indices((side,) * 3).reshape(3, n)
    position = np.zeros((n, 4))
    position[:, :3] = cells.T * 1.1 + rng.uniform(-0.1, 0.1, (n, 3))
    offsets = [offset for offset in itertools.product(range(-2, 3), repeat=3) if any(offset)]
    lists = [np.ravel_multi_index(cells + np.c_[list(o)], (side,) * 3, "wrap") for o in offsets]
    neighbours = rng.permuted(np.array(lists, i32), axis=0)
    force, rows = output((n, 4), f64), sample(rng, n, 8000)
    delta = position[rows] - position[neighbours[:, rows]]
    r2 = (delta**2).sum(axis=2, keepdims=True)
    want = (delta * (48 / r2**7 - 24 / r2**4) * (r2 < cutoff2)).sum(axis=0)
    args = (source(position), source(neighbours), force, i32(n), i32(len(offsets)), f64(cutoff2))
    launch = Launch("lennard_jones", (round_up(n, 128),), (128,), args)
    return Workload([launch], [Expect(force, want, atol=1e-10, rows=rows)])


@workload
def kmeans(rng: Generator) -> Workload:
    n, clusters, features = 250_000, 24, 30
    points, centres = uniform(rng, (features, n)), uniform(rng, (clusters, features))
    out, exact = output(n, i32), centres.astype(f64)
    want = ((exact**2).sum(axis=1, keepdims=True) - 2 * exact @ points).argmin(axis=0)
    args = (source(points), source(centres), out, i32(n), i32(clusters), i32(features))
    launch = Launch("kmeans", (round_up(n, 256),), (256,), args)
    return Workload([launch], [Expect(out, want, outliers=2e-5)])


@workload
def sha256(rng: Generator) -> Workload:
    n, salt, target = 1 << 19, rng.bytes(32), 1 << 22
    found, limit = state(np.zeros(n // 32, u32)), target.to_bytes(4, "big")
    hits = [hashlib.sha256(salt + nonce.to_bytes(4, "big")).digest() < limit for nonce in range(n)]
    args = (source(np.frombuffer(salt, ">u4").astype(u32)), u32(target), found)
    want = np.packbits(hits, bitorder="little").view("<u4")
    return Workload([Launch("sha256", (n,), (64,), args)], [Expect(found, want)])


@workload
def montecarlo(rng: Generator) -> Workload:
    n, pairs, seed, drift, volatility = 150_000, 32, 0x2545F491, 0.0005, 0.03
    out, rows = output(n), sample(rng, n, 8000)
    x, y = np.meshgrid(rows, np.arange(pairs), indexing="ij")
    x, y = x.astype(np.uint64), y.astype(np.uint64)
    for i in range(10):
        product, key = x * 0xD256D193, (seed + i * 0x9E3779B9) % 2**32
        x, y = (product >> 32) ^ key ^ y, product % 2**32
    u, v = ((x >> 8) + 1) / 2**24, ((y >> 8) + 1) / 2**24
    normals = (np.sqrt(-2 * np.log(u)) * np.exp(2j * np.pi * v)).view(f64)
    want = np.exp(np.cumsum(drift + volatility * normals, axis=1)).mean(axis=1)
    args = (out, u32(seed), i32(pairs), f32(drift), f32(volatility))
    launch = Launch("montecarlo", (n,), None, args)
    return Workload([launch], [Expect(out, want, rtol=3e-5, rows=rows)])


@workload
def fft(rng: Generator) -> Workload:
    n, batch = 512, 6144
    signal, out = uniform(rng, (batch, 2 * n)), output((batch, 2 * n))
    twiddles = np.exp(-2j * np.pi * np.arange(n // 2) / n).astype(np.complex64)
    want = np.fft.fft(signal.astype(f64).view(np.complex128)).view(f64)
    launch = Launch("fft", (batch * n // 2,), (n // 2,), [source(signal), out, source(twiddles)])
    return Workload([launch], [Expect(out, want, atol=1e-4)])


def unit_vectors(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def nearest_sphere(
    spheres: NDArray, origin: NDArray, direction: NDArray
) -> tuple[NDArray, NDArray]:
    """For each ray, the distance to the first sphere it meets (inf if none) and its index."""
    to_centre = spheres[:, :3] - origin[:, None]
    along = (to_centre * direction[..., None, :]).sum(axis=2)
    disc = along**2 - (to_centre**2).sum(axis=2) + spheres[:, 3] ** 2
    distance = along - np.sqrt(np.abs(disc))
    distance[(disc < 0) | (distance <= 0.01)] = np.inf
    return distance.min(axis=1), distance.argmin(axis=1)


def shade(spheres: NDArray, direction: NDArray) -> NDArray:
    """The colour seen from the origin along each direction."""
    light = unit_vectors(np.array([1.0, 2.0, -2.0]))
    colour, origin = np.zeros_like(direction), np.zeros_like(direction)
    rays, weight = np.arange(len(direction)), np.ones((len(direction), 1))
    for _ in range(3):
        distance, index = nearest_sphere(spheres, origin, direction)
        hit = np.isfinite(distance)
        colour[rays[~hit]] += weight[~hit] * [0.2, 0.3, 0.5]
        rays, weight, direction, sphere = (
            rays[hit],
            weight[hit],
            direction[hit],
            spheres[index[hit]],
        )
        origin = origin[hit] + distance[hit, None] * direction
        normal = unit_vectors(origin - sphere[:, :3])
        lit = np.isinf(nearest_sphere(spheres, origin, light)[0])
        colour[rays] += (
            weight * (0.1 + np.maximum(normal @ light, 0) * lit)[:, None] * sphere[:, 4:7]
        )
        weight = weight * sphere[:, 7:]
        direction = direction - 2 * (direction * normal).sum(axis=1, keepdims=True) * normal
    return colour


@workload
def raytrace(rng: Generator) -> Workload:
    size, count = 512, 32
    low, high = [-5, -5, 8, 0.5, 0, 0, 0, 0.2], [5, 5, 16, 1.3, 1, 1, 1, 0.7]
    spheres = rng.uniform(low, high, (count, 8)).astype(f32)
    out, rows = output((size * size, 4)), sample(rng, size * size, 30_000)
    x, y = (rows % size + 0.5) / size - 0.5, (rows // size + 0.5) / size - 0.5
    ones = np.ones(len(rows))
    want = np.c_[shade(spheres.astype(f64), unit_vectors(np.c_[x, y, ones])), ones]
    launch = Launch("raytrace", (size, size), (8, 8), [source(spheres), i32(count), out, i32(size)])
    return Workload([launch], [Expect(out, want, atol=2e-3, rows=rows, outliers=0.002)])


@workload
def rgba(rng: Generator) -> Workload:
    width, height, saturation, gain, bias = 3840, 2160, 1.4, 1.2, -20.0
    below, above = rng.integers(0, 256, (2, width * height, 4), np.uint8)
    out, rows = output(below.shape, np.uint8), sample(rng, width * height, 500_000)
    alpha = above[rows, 3:] / 255
    pixel = below[rows] * (1 - alpha) + above[rows] * alpha
    luma = pixel @ np.c_[[0.299, 0.587, 0.114, 0]]
    pixel = (luma + (pixel - luma) * saturation) * gain + bias
    pixel[:, 3] = below[rows, 3].astype(f64) + above[rows, 3]
    args = (source(below), source(above), out, i32(width), f32(saturation), f32(gain), f32(bias))
    launch = Launch("rgba", (width, height), None, args)
    return Workload([launch], [Expect(out, pixel.clip(0, 255), atol=0.501, rows=rows)])


def resample_rows(picture: NDArray, count: int) -> NDArray:
    last = len(picture) - 1
    at = ((np.arange(count) + 0.5) * len(picture) / count - 0.5).clip(0, last)
    low, share = at.astype(int), (at % 1).astype(f32)[:, None, None]
    return picture[low] * (1 - share) + picture[np.minimum(low + 1, last)] * share


@workload
def resize(rng: Generator) -> Workload:
    width, height = 1920, 1080
    picture = rng.integers(0, 256, (720, 1280, 4), np.uint8)
    out = output((height, width, 4), np.uint8, image=True)
    want = resample_rows(resample_rows(picture, height).swapaxes(0, 1), width).swapaxes(0, 1)
    size = (round_up(width, 16), round_up(height, 16))
    launch = Launch("resize", size, (16, 16), [source(picture, image=True), out])
    return Workload([launch], [Expect(out, want, atol=1.5)])
