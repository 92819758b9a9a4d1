"""Filters, thresholds and labels a volume of blobs, against scipy."""

import numpy as np
import pyclesperanto as cle
from scipy import ndimage

noise = np.random.default_rng(1).random((12, 96, 128), np.float32)
volume = ndimage.gaussian_filter(noise, 2)
box = {"radius_x": 1, "radius_y": 1, "radius_z": 1}


def check(got, want, tolerance=0):
    np.testing.assert_allclose(cle.pull(got), want, rtol=0, atol=tolerance)


blurred = cle.gaussian_blur(noise, sigma_x=2, sigma_y=2, sigma_z=2)
check(blurred, ndimage.gaussian_filter(noise, 2, mode="nearest"), 1e-3)
check(cle.maximum_filter(noise, **box), ndimage.maximum_filter(noise, 3, mode="nearest"))
check(cle.median(noise, **box), ndimage.median_filter(noise, 3, mode="nearest"))
check(cle.sum_z_projection(noise), noise.sum(0), 1e-5)
check(cle.transpose_xy(noise), noise.swapaxes(1, 2))

mask = cle.greater_constant(volume, scalar=0.53125)
check(mask, volume > 0.53125)
got = cle.pull(cle.connected_component_labeling(mask, connectivity="box"))
want, count = ndimage.label(volume > 0.53125, np.ones((3, 3, 3)))
assert count > 10 and got.max() == count
assert len(set(zip(got.flat, want.flat, strict=True))) == count + 1
