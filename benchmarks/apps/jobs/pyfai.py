"""pyFAI, which turns an X-ray detector's pictures into diffraction patterns, against its Cython."""

from typing import Any

import numpy as np
from harness import Target, Work, expect, expect_relative, noise, repeated, workload
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

PIP = ["numpy==2.4.6", "pyfai==2026.9.0", "pyopencl==2026.1.5", "silx==3.1.3"]
NATIVE = "pyFAI's Cython, with OpenMP where it has that"

SHAPE, PIXEL, BINS = (1024, 1024), 1e-4, 1000


def integration(target: Target, name: str, splitting: str, algorithm: str, **settings: Any) -> Work:
    """Times the integrator's function `name`. pyFAI takes the driver's first device."""
    detector = Detector(PIXEL, PIXEL, max_shape=SHAPE)
    integrator = AzimuthalIntegrator(0.1, 0.04, 0.05, detector=detector, wavelength=1e-10)
    rings = 200 + 100 * np.sin(60 * integrator.center_array(unit="2th_rad"))
    picture = (rings + 20 * noise(*SHAPE)).astype(np.int32)

    def run(implementation: str) -> Any:
        method = splitting, algorithm, implementation
        return getattr(integrator, name)(picture, npt=BINS, method=method, **settings)

    implementation = "cython" if target.native else "opencl"

    def check() -> None:
        result = run(implementation)
        if result.method.impl_lower != implementation:
            raise RuntimeError(f"pyFAI fell back to {result.method}")
        expect(result.intensity.min() > 50, "a bin is empty")
        expect_relative(result.intensity, run("cython").intensity, 1e-3)

    return Work("Mpixel/s", repeated(picture.size / 1e6, lambda: run(implementation)), check)


@workload
def sparse_matrix(target: Target) -> Work:
    return integration(target, "integrate1d", "bbox", "csr")


@workload
def histogram(target: Target) -> Work:
    return integration(target, "integrate1d", "no", "histogram")


@workload
def sigma_clipping(target: Target) -> Work:
    return integration(target, "sigma_clip", "no", "csr", error_model="azimuthal", thres=3)
