"""Kinds of kernel that the yardstick lacks, in the form that its `--suite` takes."""

import zlib

import numpy as np
from numpy import float32 as f32
from numpy import float64 as f64
from numpy import int32 as i32
from numpy import uint32 as u32
from spec import Expect, Launch, Local, Workload, output, round_up, sample, source, state, uniform

WORKLOADS = {}


def workload(factory):
    WORKLOADS[factory.__name__] = factory
    return factory


@workload
def heat(rng):
    size, rate, steps = 1536, f32(0.2), 4
    want, power = uniform(rng, (size, size)), source(uniform(rng, (size, size), 0, 0.01))
    plate, spare, launches = state(want), output(want.shape), []
    for _ in range(steps):
        arguments = plate, power, spare, i32(size), i32(size), rate
        launches.append(Launch("heat", (size, size), (16, 16), arguments))
        plate, spare, edged = spare, plate, np.pad(want, 1, mode="edge")
        around = edged[1:-1, :-2] + edged[1:-1, 2:] + edged[:-2, 1:-1] + edged[2:, 1:-1]
        want = want + rate * (around - 4 * want) + power.data
    return Workload(launches, [Expect(plate, want, atol=1e-5)])


@workload
def alignment(rng):
    pairs, length = 1024, 128
    first, second = rng.integers(0, 4, (2, pairs, length), np.uint8)
    columns = np.arange(length + 1)
    row = np.tile(columns, (pairs, 1))
    for index in range(length):
        best = np.minimum(row[:, :-1] + (first[:, [index]] != second), row[:, 1:] + 1)
        best = np.c_[np.full(pairs, index + 1), best]
        row = np.minimum.accumulate(best - columns, axis=1) + columns
    out = output(pairs, i32)
    launch = Launch("alignment", (pairs * length,), (length,), [source(first), source(second), out])
    return Workload([launch], [Expect(out, row[:, -1])])


@workload
def bfs(rng):
    n = 600_000
    origins = np.repeat(np.arange(n), rng.integers(2, 11, n))
    targets = rng.integers(0, n, len(origins), i32)
    edges = source(np.searchsorted(origins, np.arange(n + 1)).astype(i32)), source(targets)
    want = np.where(np.arange(n) == 0, 0, -1).astype(i32)
    level, reached, launches = state(want), state(np.zeros(n, np.uint8)), []
    while (want == (current := len(launches) // 2)).any():
        found = targets[want[origins] == current]
        want[found[want[found] < 0]] = current + 1
        arguments, size = (level, reached, i32(n), i32(current)), (round_up(n, 256),)
        launches.append(Launch("expand", size, (256,), edges + arguments))
        launches.append(Launch("settle", size, (256,), arguments))
    return Workload(launches, [Expect(level, want)])


@workload
def checksum(rng):
    n, words = 131_072, 48
    first = u32([zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)])
    tables = [first]
    for _ in range(3):
        tables.append((tables[-1] >> 8) ^ first[tables[-1] & 255])
    records, out, rows = (
        rng.integers(0, 2**32, (words, n), u32),
        output(n, u32),
        sample(rng, n, 4000),
    )
    want = u32([zlib.crc32(records[:, row].tobytes()) for row in rows])
    launch = Launch("checksum", (n,), None, [source(records), source(u32(tables)), out, u32(words)])
    return Workload([launch], [Expect(out, want, rows=rows)])


@workload
def block_sort(rng):
    blocks, size = 3072, 256
    keys, out = uniform(rng, (blocks, size)), output((blocks, size))
    launch = Launch("block_sort", (blocks * size,), (size,), [source(keys), out, Local(4 * size)])
    return Workload([launch], [Expect(out, np.sort(keys))])


@workload
def dct(rng):
    width, height = 2560, 2048
    basis = np.cos(np.pi * np.arange(8)[:, None] * (np.arange(8) + 0.5) / 8) / 2
    basis[0] /= np.sqrt(2)
    picture, out = uniform(rng, (height, width)), output((height, width))
    blocks = picture.astype(f64).reshape(height // 8, 8, width // 8, 8)
    want = np.einsum("vk,ykxj,uj->yvxu", basis, blocks, basis, optimize=True).reshape(height, width)
    arguments = source(picture), out, source(basis.astype(f32)), u32(width)
    return Workload(
        [Launch("dct", (width, height), (8, 8), arguments)], [Expect(out, want, atol=1e-5)]
    )


@workload
def softmax(rng):
    rows, columns, group = 3000, 2000, 128
    scores, out = uniform(rng, (rows, columns), -5, 5), output((rows, columns))
    weights = np.exp(scores.astype(f64))
    arguments = source(scores), out, i32(columns), Local(4 * group)
    want = weights / weights.sum(axis=1, keepdims=True)
    return Workload(
        [Launch("softmax", (rows * group,), (group,), arguments)], [Expect(out, want, rtol=1e-5)]
    )


@workload
def scattering(rng):
    n, count = 16_384, 768
    atoms, directions = uniform(rng, (count, 4), 0, 4), uniform(rng, (n, 4), 0, 2)
    out, rows = output((n, 2)), sample(rng, n, 1000)
    q = directions[rows].astype(f64)
    wave = np.exp(1j * q[:, :3] @ atoms[:, :3].T - np.outer(q[:, 3], atoms[:, 3])).sum(axis=1)
    launch = Launch(
        "scattering", (n,), (128,), [source(atoms), i32(count), source(directions), out]
    )
    return Workload([launch], [Expect(out, np.c_[wave.real, wave.imag], atol=2e-3, rows=rows)])


@workload
def cipher(rng):
    n = 1 << 18
    blocks, out = rng.integers(0, 2**32, (n, 4), u32), output((n, 4), u32)
    tables, keys = rng.integers(0, 2**32, (4, 256), u32), rng.integers(0, 2**32, (10, 4), u32)
    want = blocks[rows := sample(rng, n, 4000)]
    for key in keys:
        parts = [tables[at][np.roll(want, -at, 1) >> 24 - 8 * at & 255] for at in range(4)]
        want = np.bitwise_xor.reduce(parts) ^ key
    launch = Launch("cipher", (n,), (256,), [source(blocks), out, source(tables), source(keys)])
    return Workload([launch], [Expect(out, want, rows=rows)])


@workload
def median(rng):
    width, height = 512, 256
    picture = rng.integers(0, 256, (height, width), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(picture, 2, mode="edge"), (5, 5))
    want, launches, expected = np.median(windows, axis=(2, 3)).astype(np.uint8), [], []
    for name in ("median", "median_by_swaps"):
        out = output(picture.shape, np.uint8)
        arguments = source(picture), out, i32(width), i32(height)
        launches.append(Launch(name, (width, height), (16, 16), arguments))
        expected.append(Expect(out, want))
    return Workload(launches, expected)


@workload
def layer(rng):
    channels, filters, size = 128, 128, 14
    planes, weights = uniform(rng, (channels, size, size)), uniform(rng, (filters, channels, 3, 3))
    padded = np.pad(planes.astype(f64), ((0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    want = np.maximum(np.einsum("cyxij,fcij->fyx", windows, weights, optimize=True), 0)
    out = output(want.shape)
    arguments = source(planes), source(weights), out, i32(channels), i32(size)
    launch = Launch("layer", (want.size,), (64,), arguments)
    return Workload([launch], [Expect(out, want, atol=1e-3)])


@workload
def orbits(rng):
    n, time = 1 << 19, 7.5
    period, e = rng.uniform(1, 50, n), rng.uniform(0, 0.6, n)
    angle, magnitude, anomaly = output(n, f64), output(n, f64), 2 * np.pi * time / period
    mean = anomaly.copy()
    for _ in range(6):
        anomaly -= (anomaly - e * np.sin(anomaly) - mean) / (1 - e * np.cos(anomaly))
    direction = np.arctan2(np.sqrt(1 - e * e) * np.sin(anomaly), np.cos(anomaly) - e)
    distance = period ** (2 / 3) * (1 - e * np.cos(anomaly))
    launch = Launch(
        "orbits", (n,), (128,), [source(period), source(e), f64(time), angle, magnitude]
    )
    expected = (angle, direction), (magnitude, 5 * np.log10(distance))
    return Workload([launch], [Expect(got, want, atol=1e-11) for got, want in expected])


@workload
def wavefront(rng):
    length, tiles = 2048, 128
    first, second = rng.integers(0, 4, (2, length), np.uint8)
    want, columns = np.zeros((length + 1,) * 2, i32), np.arange(length + 1)
    want[0] = want[:, 0] = -columns
    table, launches = state(want), []
    for row, letter in enumerate(first):
        best = np.maximum(want[row, :-1] + np.where(second == letter, 2, -1), want[row, 1:] - 1)
        want[row + 1] = np.maximum.accumulate(np.r_[-row - 1, best] + columns) - columns
    fixed = source(first), source(second), table, i32(length + 1)
    for diagonal in range(2 * tiles - 1):
        leftmost = max(diagonal - tiles + 1, 0)
        items = 16 * (min(diagonal, tiles - 1) - leftmost + 1)
        launches.append(
            Launch("wavefront", (items,), (16,), (*fixed, i32(diagonal), i32(leftmost)))
        )
    return Workload(launches, [Expect(table, want)])
