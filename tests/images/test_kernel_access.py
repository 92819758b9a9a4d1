"""read_image*, write_image* and get_image_* against the numpy reference."""

import itertools

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.images import reference
from tests.images.helpers import RGBA8, describe, three

# The OpenCL C type, the size, and the swizzle that makes a coordinate of a 4-vector.
KINDS = {
    cl.MEM_OBJECT_IMAGE1D: ("image1d_t", (13,), "x"),
    cl.MEM_OBJECT_IMAGE1D_ARRAY: ("image1d_array_t", (13, 3), "xy"),
    cl.MEM_OBJECT_IMAGE2D: ("image2d_t", (13, 5), "xy"),
    cl.MEM_OBJECT_IMAGE2D_ARRAY: ("image2d_array_t", (13, 5, 3), "xyzw"),
    cl.MEM_OBJECT_IMAGE3D: ("image3d_t", (13, 5, 4), "xyzw"),
}
ALL_KINDS = {**KINDS, cl.MEM_OBJECT_IMAGE1D_BUFFER: ("image1d_buffer_t", (13,), "x")}
ARRAYS = (cl.MEM_OBJECT_IMAGE1D_ARRAY, cl.MEM_OBJECT_IMAGE2D_ARRAY)
SUFFIXES = {"f": ("float", np.float32), "i": ("int", np.int32), "ui": ("uint", np.uint32)}
SAMPLERS = [
    *itertools.product((False, True), (cl.ADDRESS_CLAMP_TO_EDGE, cl.ADDRESS_CLAMP), (False, True)),
    *itertools.product((True,), (cl.ADDRESS_REPEAT, cl.ADDRESS_MIRRORED_REPEAT), (False, True)),
]
HERE = "(int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)"


def formats_for(images, suffix, flags):
    pairs = images.formats(flags)
    return [pair for pair in pairs if reference.color_dtype(pair[1]) == SUFFIXES[suffix][1]]


def sampling_kernel(ocl, kind, suffix, coordinate="float"):
    image_type, _, swizzle = KINDS[kind]
    return ocl.kernel(f"""
        kernel void k({image_type} image, sampler_t sampler, global {coordinate}4 *at,
                      global {SUFFIXES[suffix][0]}4 *colors) {{
            size_t i = get_global_id(0);
            colors[i] = read_image{suffix}(image, sampler, at[i].{swizzle});
        }}""")


def check_sampling(images, rng, kernel, kind, pair, sampler, size=None, coordinate=np.float32):
    normalised, mode, linear = sampler
    size, layered = size or KINDS[kind][1], kind in ARRAYS
    pixels = reference.random_pixels(rng, size[::-1], *pair)
    spans = np.array([*three(size, 1), 1])
    if normalised:
        spans[: len(size) - layered] = 1
    at = (rng.uniform(-1.2, 2.2, (203, 4)) * spans).astype(coordinate)
    at[:100] = rng.uniform(0, 1, (100, 4)) * spans
    filter_mode = cl.FILTER_LINEAR if linear else cl.FILTER_NEAREST
    _, got = images.ocl.run(
        kernel,
        len(at),
        images.put(pixels, pair, kind),
        pyopencl.Sampler(images.context, normalised, mode, filter_mode),
        at,
        np.zeros(at.shape, reference.color_dtype(pair[1])),
    )
    has_alpha = any(3 in components for components in reference.COMPONENTS[pair[0]])
    colors, border = reference.decode(pixels, *pair), [0, 0, 0, not has_alpha]
    want = reference.sample(colors, border, at.astype(np.float32), layered, *sampler)
    srgb = pair[0] in (cl.sRGBA, cl.sBGRA)
    rtol = 3e-7 if srgb else 1.5 * 2.0**-23 if pair[1] in reference.NORMALISED else 0
    np.testing.assert_allclose(got, want, rtol, 2e-5 * linear, err_msg=f"{pair} {sampler}")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_reads(images, rng, suffix):
    kernel = sampling_kernel(images.ocl, cl.MEM_OBJECT_IMAGE2D, suffix)
    for pair in formats_for(images, suffix, cl.MEM_READ_ONLY):
        for linear in {False, suffix == "f"} if pair[0] != cl.DEPTH else ():
            sampler = (False, cl.ADDRESS_CLAMP, linear)
            check_sampling(images, rng, kernel, cl.MEM_OBJECT_IMAGE2D, pair, sampler)


@pytest.mark.parametrize("kind", KINDS)
def test_every_sampler(images, rng, kind):
    kernel = sampling_kernel(images.ocl, kind, "f")
    thin = (1, 2, 3)[: len(KINDS[kind][1])]
    for sampler, pair in itertools.product(SAMPLERS, (RGBA8, (cl.R, cl.FLOAT))):
        check_sampling(images, rng, kernel, kind, pair, sampler)
        check_sampling(images, rng, kernel, kind, pair, sampler, thin)


def test_integer_coordinates(images, rng):
    kind = cl.MEM_OBJECT_IMAGE2D_ARRAY
    kernel = sampling_kernel(images.ocl, kind, "f", "int")
    for mode in (cl.ADDRESS_CLAMP, cl.ADDRESS_CLAMP_TO_EDGE):
        check_sampling(images, rng, kernel, kind, RGBA8, (False, mode, False), None, np.int32)


def test_wild_coordinates_stay_inside(images):
    kernel = sampling_kernel(images.ocl, cl.MEM_OBJECT_IMAGE2D, "f")
    image = images.put(np.full((3, 3, 1), 7, np.float32), (cl.R, cl.FLOAT))
    wild = [np.nan, np.inf, -np.inf, 1e30, -1e30, 2.0**31, -(2.0**31)]
    at = np.array([(x, y, 0, 0) for x in wild for y in wild], np.float32)
    for mode in (cl.ADDRESS_NONE, cl.ADDRESS_CLAMP_TO_EDGE, cl.ADDRESS_REPEAT):
        sampler = pyopencl.Sampler(images.context, True, mode, cl.FILTER_LINEAR)
        _, got = images.ocl.run(kernel, len(at), image, sampler, at, np.zeros_like(at))
        assert (got[:, 0] == 7).all()


def test_normalised_extremes_are_exact(images):
    kernel = images.ocl.kernel("""
        kernel void k(image1d_t image, global float *values) {
            values[get_global_id(0)] = read_imagef(image, (int)get_global_id(0)).x;
        }""")
    for channel_type in reference.NORMALISED:
        limits = np.iinfo(reference.DTYPES[channel_type])
        pixels = np.array([[limits.min], [0], [limits.max]], limits.dtype)
        image = images.put(pixels, (cl.R, channel_type), cl.MEM_OBJECT_IMAGE1D)
        (got,) = images.ocl.run(kernel, 3, image, np.zeros(3, np.float32))
        assert list(got) == [-1 if limits.min else 0, 0, 1]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_is_written(images, rng, suffix):
    scalar, dtype = SUFFIXES[suffix]
    kernel = images.ocl.kernel(f"""
        kernel void k(write_only image2d_t image, global {scalar}4 *colors) {{
            int2 at = {HERE}.xy;
            write_image{suffix}(image, at, colors[at.y * 21 + at.x]);
        }}""")
    colors = reference.random_colors(rng, (7, 21), dtype)
    for pair in formats_for(images, suffix, cl.MEM_WRITE_ONLY):
        if pair[0] != cl.DEPTH:
            want = reference.encode(colors, *pair)
            image = images.put(np.zeros_like(want), pair)
            images.ocl.run(kernel, (21, 7), image, colors)
            np.testing.assert_array_equal(images.get(image, want), want, err_msg=str(pair))


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_read_write_images_drop_writes_outside(images, rng, kind):
    image_type, size, swizzle = ALL_KINDS[kind]
    source = f"""
        kernel void k(read_write {image_type} image) {{
            int4 at = {HERE} - 2;
            write_imagei(image, at.{swizzle}, read_imagei(image, at.{swizzle}) / 2);
        }}"""
    pair = (cl.RG, cl.SIGNED_INT16)
    pixels = reference.random_pixels(rng, size[::-1], *pair)
    image = images.put(pixels, pair, kind)
    images.ocl.run(source, tuple(n + 4 for n in size), image, options="-cl-std=CL3.0")
    np.testing.assert_array_equal(images.get(image, pixels), np.trunc(pixels / 2))


def test_depth_and_half_forms(images, rng):
    source = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(image2d_depth_t depth, write_only image2d_depth_t depth_out,
                      image2d_t color, write_only image2d_t color_out) {{
            const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            int2 at = {HERE}.xy;
            write_imagef(depth_out, at, 1 - read_imagef(depth, nearest, at + (int2)(1, 0)));
            write_imageh(color_out, at, -read_imageh(color, at));
        }}"""
    pairs = (cl.DEPTH, cl.UNORM_INT16), (cl.RGBA, cl.HALF_FLOAT)
    depth, color = (reference.random_pixels(rng, (4, 9), *pair) for pair in pairs)
    depths, colors = (
        [images.put(depth, pairs[0]) for _ in "io"],
        [images.put(color, pairs[1]) for _ in "io"],
    )
    images.ocl.run(source, (9, 4), *depths, *colors, options="-cl-std=CL3.0")
    shifted = np.pad(depth[:, 1:], [(0, 0), (0, 1), (0, 0)])
    np.testing.assert_array_equal(images.get(depths[1], depth), 65535 - shifted)
    np.testing.assert_array_equal(images.get(colors[1], color), -color)


def test_queries(images):
    source = """
        kernel void k(image3d_t volume, write_only image1d_array_t rows, global int *out) {
            vstore4(get_image_dim(volume), 0, out);
            out[4] = get_image_width(rows);
            out[5] = get_image_array_size(rows);
            out[6] = get_image_channel_order(volume) == CLK_BGRA;
            out[7] = get_image_channel_data_type(rows) == CLK_HALF_FLOAT;
        }"""
    volume = images.create((cl.BGRA, cl.UNORM_INT8), describe(cl.MEM_OBJECT_IMAGE3D, (5, 6, 7)))
    rows = images.create((cl.R, cl.HALF_FLOAT), describe(cl.MEM_OBJECT_IMAGE1D_ARRAY, (8, 9)))
    (out,) = images.ocl.run(source, 1, volume, rows, np.zeros(8, np.int32))
    assert list(out) == [5, 6, 7, 0, 8, 9, 1, 1]


@pytest.mark.parametrize(
    ("kind", "pitch", "channels"),
    [(cl.MEM_OBJECT_IMAGE1D_ARRAY, "slice", 1), (cl.MEM_OBJECT_IMAGE2D, "row", 4)],
)
@pytest.mark.cpu("it reads the host's memory without a map")
def test_offsets_past_31_bits(images, kind, pitch, channels):
    """Only the three rows are ever touched, so the gigabytes between them cost nothing."""
    distance, row_bytes = 5 << 28, 16 * channels
    memory = np.zeros(2 * distance + row_bytes, np.uint8)
    rows = np.lib.stride_tricks.as_strided(memory, (3, row_bytes), (distance, 1))
    rows[...] = values = np.arange(rows.size).reshape(rows.shape)
    description = describe(kind, (16, 3), **{f"image_{pitch}_pitch": distance})
    pair = (cl.R if channels == 1 else cl.RGBA, cl.UNSIGNED_INT8)
    image = images.create(pair, description, cl.MEM_USE_HOST_PTR, memory)
    source = f"""
        kernel void k(read_write {KINDS[kind][0]} image) {{
            write_imageui(image, {HERE}.xy, read_imageui(image, {HERE}.xy) + 1);
        }}"""
    images.ocl.run(source, (16, 3), image, options="-cl-std=CL3.0")
    np.testing.assert_array_equal(rows, values + 1)


def test_every_srgb_byte(images):
    pair, pixels = (
        (cl.sRGBA, cl.UNORM_INT8),
        np.arange(256, dtype=np.uint8).repeat(4).reshape(-1, 4),
    )
    source = """
        kernel void k(image1d_t image, global float4 *colors) {
            colors[get_global_id(0)] = read_imagef(image, (int)get_global_id(0));
        }"""
    image = images.put(pixels, pair, cl.MEM_OBJECT_IMAGE1D)
    (got,) = images.ocl.run(source, 256, image, np.zeros((256, 4), np.float32))
    np.testing.assert_allclose(got, reference.decode(pixels, *pair), 3e-7)
