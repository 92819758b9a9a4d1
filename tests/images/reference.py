"""The specification's image rules in numpy, independent of the driver's tables."""

import itertools

import numpy as np

from lanecl.runtime import cl

DTYPES = {
    cl.UNORM_INT8: np.uint8,
    cl.UNORM_INT16: np.uint16,
    cl.SNORM_INT8: np.int8,
    cl.SNORM_INT16: np.int16,
    cl.HALF_FLOAT: np.float16,
    cl.FLOAT: np.float32,
    cl.SIGNED_INT8: np.int8,
    cl.SIGNED_INT16: np.int16,
    cl.SIGNED_INT32: np.int32,
    cl.UNSIGNED_INT8: np.uint8,
    cl.UNSIGNED_INT16: np.uint16,
    cl.UNSIGNED_INT32: np.uint32,
}
NORMALISED = (cl.UNORM_INT8, cl.UNORM_INT16, cl.SNORM_INT8, cl.SNORM_INT16)

# The colour components that each stored channel becomes.
COMPONENTS = {
    cl.R: [[0]],
    cl.DEPTH: [[0]],
    cl.A: [[3]],
    cl.RG: [[0], [1]],
    cl.LUMINANCE: [[0, 1, 2]],
    cl.INTENSITY: [[0, 1, 2, 3]],
    cl.RGBA: [[0], [1], [2], [3]],
    cl.sRGBA: [[0], [1], [2], [3]],
    cl.BGRA: [[2], [1], [0], [3]],
    cl.sBGRA: [[2], [1], [0], [3]],
    cl.ARGB: [[3], [0], [1], [2]],
}


def color_dtype(channel_type):
    dtype = np.dtype(DTYPES[channel_type])
    if channel_type in NORMALISED or dtype.kind == "f":
        return np.dtype(np.float32)
    return np.dtype(dtype.kind + "4")


def random_pixels(rng, shape, order, channel_type):
    dtype = np.dtype(DTYPES[channel_type])
    shape = (*shape, len(COMPONENTS[order]))
    if dtype.kind == "f":
        return rng.uniform(-4, 4, shape).astype(dtype)
    limits = np.iinfo(dtype)
    pixels = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    pixels.flat[::7], pixels.flat[1::7] = limits.min, limits.max
    return pixels


def random_colors(rng, shape, dtype):
    """Colours inside and outside each format's range."""
    if dtype != np.float32:
        bits = rng.integers(0, 1 << 32, (*shape, 4), np.uint32).view(dtype)
        return bits >> rng.integers(0, 32, bits.shape, dtype)
    colors = rng.uniform(-1.3, 1.3, (*shape, 4)).astype(dtype)
    colors.reshape(-1, 4)[:6] = [[np.nan], [np.inf], [-np.inf], [1e30], [-7e4], [1e-6]]
    return colors


def decode(pixels, order, channel_type):
    values = pixels.astype(np.float64)
    if channel_type in NORMALISED:
        values = np.maximum(values / np.iinfo(pixels.dtype).max, -1)
    colors = np.zeros((*pixels.shape[:-1], 4))
    colors[..., 3] = 1
    for channel, components in enumerate(COMPONENTS[order]):
        colors[..., components] = values[..., [channel]]
    if order in (cl.sRGBA, cl.sBGRA):
        rgb = colors[..., :3]
        rgb[...] = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return colors


def encode(colors, order, channel_type):
    dtype = np.dtype(DTYPES[channel_type])
    values = colors.take([components[0] for components in COMPONENTS[order]], axis=-1)
    with np.errstate(over="ignore"):
        if dtype.kind == "f":
            return values.astype(dtype)
        limits = np.iinfo(dtype)
        if order in (cl.sRGBA, cl.sBGRA):
            rgb = np.clip(np.nan_to_num(values[..., :3]), 0, 1).astype(np.float64)
            values[..., :3] = np.where(
                rgb < 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055
            )
        if channel_type in NORMALISED:
            values = np.rint(np.nan_to_num(values * np.float32(limits.max)))
    return np.clip(values.astype(np.float64), limits.min, limits.max).astype(dtype)


def _taps(at, size, normalised, mode, linear):
    """The (index, weight) pairs along one axis. An index outside the image means the border."""
    if mode == cl.ADDRESS_REPEAT:
        at = at - np.floor(at)
    if mode == cl.ADDRESS_MIRRORED_REPEAT:
        at = np.abs(at - 2 * np.rint(at / 2))
    at = at * np.float32(size if normalised else 1) - np.float32(0.5 if linear else 0)
    first, fraction = np.floor(at).astype(int), at - np.floor(at)
    taps = [(first, 1 - fraction), (first + 1, fraction)] if linear else [(first, 1)]
    if mode == cl.ADDRESS_REPEAT:
        return [(index % size, weight) for index, weight in taps]
    low, high = (-1, size) if mode == cl.ADDRESS_CLAMP else (0, size - 1)
    return [(np.clip(index, low, high), weight) for index, weight in taps]


def sample(colors, border, coordinates, layered, normalised, mode, linear):
    """`colors` is indexed with x last, and `coordinates` has x in its first column."""
    sizes = colors.shape[-2::-1]
    axes = [
        _taps(coordinates[:, axis], size, normalised, mode, linear)
        for axis, size in enumerate(sizes)
    ]
    if layered:
        layers = np.rint(coordinates[:, len(sizes) - 1])
        axes[-1] = [(np.clip(layers, 0, sizes[-1] - 1).astype(int), 1)]
    framed = np.full([size + 2 for size in sizes[::-1]] + [4], border, np.float64)
    framed[(slice(1, -1),) * len(sizes)] = colors
    result = np.zeros((len(coordinates), 4))
    for corner in itertools.product(*axes):
        weight = np.ones(len(coordinates))
        for _, share in corner:
            weight *= share
        result += weight[:, None] * framed[tuple(index + 1 for index, _ in corner[::-1])]
    return result
