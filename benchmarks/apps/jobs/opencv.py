"""OpenCV on `UMat`, for a 1920x1080 picture, against the same calls without OpenCL."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from harness import Target, Work, expect_close, noise, repeated, workload

PIP = ["numpy==2.4.6", "opencv-python-headless==5.1.0.95"]
ENV = {"OPENCV_OPENCL_RAISE_ERROR": "1"}
NATIVE = "OpenCV without OpenCL"

SIZE = (1920, 1080)
MEGAPIXELS = SIZE[0] * SIZE[1] / 1e6


def picture(channels: int) -> Any:
    coarse = (128 + 127 * noise(90, 160, channels)).astype(np.uint8)
    return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)


def operation(
    target: Target,
    program: str,
    apply: Callable[[Any, Any], Any],
    image: Any,
    tolerance: int,
    outliers: float = 0,
) -> Work:
    """Times `apply(source, destination)`, whose kernels are in OpenCV's file `program`."""
    binaries = Path.home() / "opencv-binaries"
    binaries.mkdir(exist_ok=True)
    os.environ["OPENCV_OPENCL_CACHE_DIR"] = str(binaries)
    os.environ["OPENCV_OPENCL_DEVICE"] = "disabled" if target.native else f":{target.kind.upper()}:"
    cv2.ocl.setUseOpenCL(False)
    want = apply(image, None)
    if target.native:
        output = np.empty_like(want)
        rates = repeated(MEGAPIXELS, lambda: apply(image, output))
        return Work("Mpixel/s", rates, lambda: expect_close(output, want, 0))

    cv2.ocl.setUseOpenCL(True)
    source, destination = cv2.UMat(image), cv2.UMat(want)

    def step() -> None:
        apply(source, destination)
        cv2.ocl.finish()

    def check() -> None:
        if not any(binaries.rglob(f"*--{program}*.bin")):
            raise RuntimeError(f"OpenCV never built {program}.cl, so it ran its own CPU code")
        expect_close(apply(source, cv2.UMat(~want)).get(), want, tolerance, outliers)

    return Work("Mpixel/s", repeated(MEGAPIXELS, step), check)


@workload
def gaussian_blur(target: Target) -> Work:
    def blur(source: Any, destination: Any) -> Any:
        return cv2.GaussianBlur(source, (7, 7), 1.5, dst=destination)

    return operation(target, "filterSep", blur, picture(3), 2)


@workload
def resize(target: Target) -> Work:
    def shrink(source: Any, destination: Any) -> Any:
        return cv2.resize(source, (1280, 720), dst=destination)

    return operation(target, "resize", shrink, picture(3), 1)


@workload
def warp_affine(target: Target) -> Work:
    matrix = cv2.getRotationMatrix2D((960, 540), 17, 0.9)

    def turn(source: Any, destination: Any) -> Any:
        return cv2.warpAffine(source, matrix, SIZE, dst=destination)

    return operation(target, "warp_affine", turn, picture(3), 3, 0.005)


@workload
def canny(target: Target) -> Work:
    def edges(source: Any, destination: Any) -> Any:
        return cv2.Canny(source, 40, 120, edges=destination)

    return operation(target, "canny", edges, picture(1), 0, 0.002)
