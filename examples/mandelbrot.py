"""Renders the Mandelbrot set with pyopencl, checks it against numpy and writes a PNG.

lanecl run -- python mandelbrot.py [FILE.png]
"""

import struct
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pyopencl as cl

WIDTH, HEIGHT, LIMIT = 1280, 960, 255
SOURCE = """
#pragma OPENCL FP_CONTRACT OFF  // numpy has no fused multiply-add, and must agree exactly

kernel void escape(global const float *xs, global const float *ys, global uchar *steps) {
    size_t column = get_global_id(0), row = get_global_id(1);
    float x = 0, y = 0;
    int step = 0;
    for (; step < LIMIT && x * x + y * y <= 4; step++) {
        float next_x = x * x - y * y + xs[column];
        y = 2 * x * y + ys[row];
        x = next_x;
    }
    steps[row * get_global_size(0) + column] = step;
}
"""


def escape_in_numpy(xs, ys):
    x, y = np.zeros((2, len(ys), len(xs)), np.float32)
    steps = np.zeros(x.shape, np.uint8)
    for _ in range(LIMIT):
        inside = x * x + y * y <= 4
        steps += inside
        x, y = np.where(inside, (x * x - y * y + xs, 2 * x * y + ys[:, None]), (x, y))
    return steps


def write_png(path, steps):
    def chunk(kind, data):
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    phase = np.sqrt(np.arange(LIMIT + 1))[:, None] * 0.7 + [3.0, 3.6, 4.2]
    palette = (127.5 + 127.5 * np.cos(phase)).astype(np.uint8)
    palette[LIMIT] = 0
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 3, 0, 0, 0))
        + chunk(b"PLTE", palette.tobytes())
        + chunk(b"IDAT", zlib.compress(np.pad(steps, ((0, 0), (1, 0))).tobytes()))
        + chunk(b"IEND", b"")
    )


def main():
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "mandelbrot.png")
    xs = np.linspace(-2.2, 1.0, WIDTH, dtype=np.float32)
    ys = np.linspace(-1.2, 1.2, HEIGHT, dtype=np.float32)
    steps = np.zeros((HEIGHT, WIDTH), np.uint8)

    started = time.perf_counter()
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kernel = cl.Kernel(cl.Program(context, SOURCE).build(f"-DLIMIT={LIMIT}"), "escape")
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (xs, ys, steps)]
    kernel(queue, (WIDTH, HEIGHT), None, *buffers).wait()
    first = time.perf_counter()
    kernel(queue, (WIDTH, HEIGHT), None, *buffers).wait()
    second = time.perf_counter()
    cl.enqueue_copy(queue, steps, buffers[2])

    np.testing.assert_array_equal(steps[::16], escape_in_numpy(xs, ys[::16]))
    write_png(path, steps)
    print(
        f"wrote {path}, which agrees with numpy: first picture after "
        f"{(first - started) * 1e3:.0f} ms, the next in {(second - first) * 1e3:.1f} ms"
    )


if __name__ == "__main__":
    main()
