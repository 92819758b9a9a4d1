"""ffmpeg's OpenCL filters, which work on images, against their software twins."""

import subprocess
import time

import numpy as np
from harness import Pace, Target, Work, expect, workload
from numpy.typing import NDArray

PIP = ["numpy==2.4.6"]
APT = ["ffmpeg"]
NATIVE = "ffmpeg's software filters"

WIDTH, HEIGHT = 1280, 720
# One frame over and over, so that making it costs nothing.
SOURCE = f"testsrc2=s={WIDTH}x{HEIGHT},format=yuv420p,loop=-1:1"
CHECKED_FRAMES = 2


def command(target: Target, name: str, settings: str) -> list[str]:
    options, graph = [], f"{name}={settings}"
    if not target.native:
        device = f"opencl=cl:,device_type={target.kind}"
        options = ["-init_hw_device", device, "-filter_hw_device", "cl"]
        graph = f"hwupload,{name}_opencl={settings},hwdownload,format=yuv420p"
    return [
        "ffmpeg",
        "-nostdin",
        "-v",
        "error",
        *options,
        "-f",
        "lavfi",
        "-i",
        SOURCE,
        "-vf",
        graph,
    ]


def frames(arguments: list[str]) -> NDArray[np.uint8]:
    output = ("-frames:v", str(CHECKED_FRAMES), "-f", "rawvideo", "-")
    return np.frombuffer(subprocess.check_output([*arguments, *output]), np.uint8)


def video_filter(target: Target, name: str, settings: str, tolerance: float) -> Work:
    """`tolerance` is the mean difference: the twins round differently, and differ at the edges."""
    arguments = command(target, name, settings)

    def rates(pace: Pace) -> list[float]:
        """From ffmpeg's reports of its progress, which start once the kernels are built."""
        output = ("-stats_period", "0.01", "-progress", "-", "-f", "null", "-")
        marks: list[tuple[float, int]] = []
        done = 0
        with subprocess.Popen([*arguments, *output], stdout=subprocess.PIPE, text=True) as ffmpeg:
            for line in ffmpeg.stdout or ():
                if line.startswith("frame=") and int(line[6:]) > done:
                    marks.append((time.perf_counter(), done := int(line[6:])))
                    warm = [each for each in marks if each[0] >= marks[0][0] + pace.warm_up_seconds]
                    if warm and warm[-1][0] > warm[0][0] + pace.timed_seconds:
                        ffmpeg.terminate()
                        ffmpeg.communicate()
                        (start, before), (end, after) = warm[0], warm[-1]
                        return [(after - before) / (end - start)]
        raise RuntimeError(f"ffmpeg's exit status is {ffmpeg.returncode}")

    def check() -> None:
        want = frames(command(Target("native"), name, settings))
        error = np.abs(frames(arguments).astype(int) - want).mean()
        expect(error <= tolerance, f"the pixels are off by {error:.2g} on average")

    return Work("frames/s", rates, check)


@workload
def unsharp(target: Target) -> Work:
    return video_filter(target, "unsharp", "lx=5:ly=5:la=1", 0.5)


@workload
def convolution(target: Target) -> Work:
    return video_filter(target, "convolution", ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3), 0.5)


@workload
def nlmeans(target: Target) -> Work:
    return video_filter(target, "nlmeans", "s=5:p=3:r=5", 0.5)
