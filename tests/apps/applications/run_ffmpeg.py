"""Runs OpenCL filters and their software twins on a test pattern. ffmpeg never falls back."""

import subprocess

import numpy as np

WIDTH, HEIGHT, FRAMES = 320, 240, 3
SHARPEN = ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3)
# The pixel format, the two filters, and the largest mean difference in 8-bit steps. The twins
# round differently, and treat the frame's edge differently.
FILTERS = [
    ("yuv420p", "avgblur_opencl=3", "avgblur=3", 1),
    ("yuv420p", f"convolution_opencl={SHARPEN}", f"convolution={SHARPEN}", 0.5),
    ("yuv420p", "sobel_opencl", "sobel", 0.5),
    ("yuv420p", "erosion_opencl", "erosion", 0.1),
    ("yuv420p", "unsharp_opencl", "unsharp", 0.5),
    ("yuv420p", "nlmeans_opencl=s=5:p=3:r=5", "nlmeans=s=5:p=3:r=5", 0.5),
    ("nv12", "transpose_opencl=clock", "transpose=clock", 0),
    ("rgba", "colorkey_opencl=red:0.3", "colorkey=red:0.3", 1),
    ("rgba", "pad_opencl=400:300:16:8:blue", "pad=400:300:16:8:blue", 0),
]


def frames(pixel_format, graph, *options):
    pattern = f"testsrc2=s={WIDTH}x{HEIGHT},format={pixel_format}"
    command = ["ffmpeg", "-v", "error", *options, "-f", "lavfi", "-i", pattern, "-vf", graph]
    command += ["-frames:v", str(FRAMES), "-pix_fmt", pixel_format, "-f", "rawvideo", "-"]
    return np.frombuffer(subprocess.check_output(command, stdin=subprocess.DEVNULL), np.uint8)


wrong = {}
for pixel_format, accelerated, software, tolerance in FILTERS:
    graph = f"hwupload,{accelerated},hwdownload,format={pixel_format}"
    got = frames(pixel_format, graph, "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl")
    error = np.abs(got.astype(int) - frames(pixel_format, software)).mean()
    if not error <= tolerance:
        wrong[accelerated] = error
assert not wrong, wrong
