"""Runs each operation on a UMat and on a plain array."""

import os

import numpy as np

os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:"
os.environ["OPENCV_OPENCL_RAISE_ERROR"] = "1"  # A failed build or launch must not fall back.
import cv2

assert cv2.ocl.useOpenCL()
noise = np.random.default_rng(1).integers(0, 256, (480, 640, 3), np.uint8)
color = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 3), None, 0, 255, cv2.NORM_MINMAX)
gray = color[..., 1].copy()
real = gray.astype(np.float32) / 255
rotation = cv2.getRotationMatrix2D((320, 240), 17, 0.9)

# The input, the operation, and the largest difference that OpenCV's two paths are allowed.
OPERATIONS = {
    "cvtColor": (color, lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2YCrCb), 1),
    "GaussianBlur": (color, lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), 2),
    "medianBlur": (gray, lambda a: cv2.medianBlur(a, 5), 0),
    "bilateralFilter": (gray, lambda a: cv2.bilateralFilter(a, 7, 30, 5), 1),
    "boxFilter": (real, lambda a: cv2.boxFilter(a, -1, (9, 9)), 1e-5),
    "Sobel": (gray, lambda a: cv2.Sobel(a, cv2.CV_16S, 1, 0), 0),
    "dilate": (gray, lambda a: cv2.dilate(a, np.ones((5, 5), np.uint8)), 0),
    "resize": (color, lambda a: cv2.resize(a, (901, 577)), 1),
    "warpAffine": (real, lambda a: cv2.warpAffine(a, rotation, (640, 480), borderMode=1), 0.01),
    "pyrDown": (color, cv2.pyrDown, 1),
    "equalizeHist": (gray, cv2.equalizeHist, 1),
    "integral": (gray, cv2.integral, 0),
    "transpose": (color, cv2.transpose, 0),
    "cornerHarris": (real, lambda a: cv2.cornerHarris(a, 3, 3, 0.04), 1e-8),
    "dft": (real, lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE), 1e-6),
    "gemm": (real, lambda a: cv2.gemm(a, a, 1, None, 0, flags=cv2.GEMM_2_T), 1e-3),
    "exp": (real, cv2.exp, 1e-5),
    "sumElems": (color, cv2.sumElems, 0),
    "minMaxLoc": (real, lambda a: cv2.minMaxLoc(a)[:2], 0),
}
wrong = {}
for name, (image, operation, tolerance) in OPERATIONS.items():
    got = operation(cv2.UMat(image))
    got = got.get() if isinstance(got, cv2.UMat) else got
    error = np.abs(np.float64(got) - np.float64(operation(image))).max()
    if not error <= tolerance:
        wrong[name] = error
assert not wrong, wrong

# The two paths treat the image's border differently.
differing = cv2.Canny(cv2.UMat(gray), 30, 60).get() != cv2.Canny(gray, 30, 60)
assert differing.mean() < 2e-4, differing.sum()
