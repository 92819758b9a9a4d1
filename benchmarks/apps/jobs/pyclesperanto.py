"""pyclesperanto, which analyses microscopes' pictures, on a volume of blobs, against scipy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Target, Work, expect, expect_close, noise, repeated, workload
from scipy import ndimage

PIP = ["numpy==2.4.6", "pyclesperanto==0.25.1", "scipy==1.17.1"]
NATIVE = "scipy.ndimage, on one core"

SHAPE = (16, 256, 256)
MEGAVOXELS = np.prod(SHAPE) / 1e6


def operation(
    target: Target,
    volume: Any,
    name: str,
    settings: dict[str, Any],
    reference: Callable[[], Any],
    verify: Callable[[Any, Any], None],
) -> Work:
    """Times pyclesperanto's function `name`. `verify` gets its result and the reference's."""
    if target.native:
        return Work("Mvoxel/s", repeated(MEGAVOXELS, reference), lambda: None)
    import pyclesperanto as cle  # it needs a driver

    cle.select_device("", target.kind)
    cle.wait_for_kernel_to_finish(True)
    source = cle.push(volume)

    def step() -> Any:
        return getattr(cle, name)(source, **settings)

    return Work(
        "Mvoxel/s", repeated(MEGAVOXELS, step), lambda: verify(cle.pull(step()), reference())
    )


@workload
def gaussian_blur(target: Target) -> Work:
    volume = noise(*SHAPE)
    return operation(
        target,
        volume,
        "gaussian_blur",
        {"sigma_x": 2, "sigma_y": 2, "sigma_z": 2},
        lambda: ndimage.gaussian_filter(volume, 2, mode="nearest"),
        lambda got, want: expect_close(got, want, 1e-3),
    )


@workload
def median(target: Target) -> Work:
    volume = noise(*SHAPE)
    return operation(
        target,
        volume,
        "median",
        {"radius_x": 1, "radius_y": 1, "radius_z": 0},
        lambda: ndimage.median_filter(volume, (1, 3, 3), mode="nearest"),
        lambda got, want: expect_close(got, want, 0),
    )


@workload
def labelling(target: Target) -> Work:
    mask = (ndimage.gaussian_filter(noise(*SHAPE), 2) > 0.06).astype(np.uint8)

    def verify(got: Any, want: Any) -> None:
        pairs = np.unique(got.astype(np.int64) << 32 | want)
        expect(len(pairs) - 1 == got.max() == want.max(), "the labels mark other components")

    return operation(
        target,
        mask,
        "connected_component_labeling",
        {"connectivity": "box"},
        lambda: ndimage.label(mask, np.ones((3, 3, 3)))[0],
        verify,
    )
