"""Creating, querying, copying, filling and mapping images."""

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.images import reference
from tests.images.helpers import EXTENTS, RGBA8, describe, three
from tests.support.api import ffi

NO_EVENTS = (0, None, None)
SIZE, ORIGIN, REGION = (11, 6, 5), (2, 1, 3), (7, 4, 2)


def window(origin, region):
    return tuple(slice(start, start + n) for start, n in zip(origin, region, strict=True))[::-1]


def part(kind):
    """The size, origin and region that a kind of image is tested with."""
    return (values[: len(EXTENTS[kind])] for values in (SIZE, ORIGIN, REGION))


def padded(pixels):
    """A copy with gaps between rows and slices, and its row and slice pitches."""
    frame = np.pad(pixels, [(0, 2)] * (pixels.ndim - 1) + [(0, 0)])
    return frame[tuple(map(slice, pixels.shape))]


def pitches(kind, pixels):
    row, slice_ = three(pixels.strides[-3::-1] if pixels.ndim > 2 else [0], 0)[:2]
    return (row, row) if kind == cl.MEM_OBJECT_IMAGE1D_ARRAY else (row, slice_)


@pytest.mark.parametrize("kind", EXTENTS)
def test_pitched_write_and_read(images, api, rng, kind):
    size, origin, region = part(kind)
    pixels = reference.random_pixels(rng, size[::-1], *RGBA8)
    image = images.put(pixels, RGBA8, kind)
    patch = padded(reference.random_pixels(rng, region[::-1], *RGBA8))
    place = (images.queue, image, 1, three(origin, 0), three(region, 1), *pitches(kind, patch))
    api.clEnqueueWriteImage(*place, patch, *NO_EVENTS)
    pixels[window(origin, region)] = patch
    np.testing.assert_array_equal(images.get(image, pixels), pixels)
    back = padded(np.zeros_like(patch))
    api.clEnqueueReadImage(*place, back, *NO_EVENTS)
    np.testing.assert_array_equal(back.base, patch.base)


@pytest.mark.parametrize("kind", EXTENTS)
def test_copies_through_a_buffer(images, api, rng, kind):
    size, origin, region = part(kind)
    pixels = reference.random_pixels(rng, size[::-1], *RGBA8)
    image, patch = images.put(pixels, RGBA8, kind), pixels[window(origin, region)].copy()
    buffer, extent = images.ocl.put(np.zeros(patch.size + 3, np.uint8)), three(region, 1)
    api.clEnqueueCopyImageToBuffer(
        images.queue, image, buffer, three(origin, 0), extent, 3, *NO_EVENTS
    )
    np.testing.assert_array_equal(images.ocl.get(buffer, np.uint8)[3:], patch.ravel())
    api.clEnqueueCopyBufferToImage(images.queue, buffer, image, 3, [0, 0, 0], extent, *NO_EVENTS)
    pixels[window([0] * len(size), region)] = patch
    np.testing.assert_array_equal(images.get(image, pixels), pixels)


def test_copy_between_kinds(images, api, rng):
    rows, volume = (reference.random_pixels(rng, shape, *RGBA8) for shape in ((6, 9), (3, 5, 8)))
    source = images.put(rows, RGBA8, cl.MEM_OBJECT_IMAGE1D_ARRAY)
    target = images.put(volume, RGBA8, cl.MEM_OBJECT_IMAGE3D)
    api.clEnqueueCopyImage(
        images.queue, source, target, [1, 2, 0], [3, 1, 2], [4, 3, 1], *NO_EVENTS
    )
    volume[2, 1:4, 3:7] = rows[2:5, 1:5]
    np.testing.assert_array_equal(images.get(target, volume), volume)


def test_fill_converts_to_every_format(images, api, rng):
    for pair in images.formats():
        colors = reference.random_colors(rng, (12,), reference.color_dtype(pair[1]))
        want = reference.encode(colors, *pair)[:, None].repeat(5, 1)
        want[:, 0] = 0
        image = images.put(np.zeros_like(want), pair)
        for y, color in enumerate(colors):
            api.clEnqueueFillImage(images.queue, image, color, [1, y, 0], [4, 1, 1], *NO_EVENTS)
        np.testing.assert_array_equal(images.get(image, want), want, err_msg=str(pair))


@pytest.mark.parametrize("kind", EXTENTS)
def test_fill_and_map_a_region(images, api, kind):
    size, origin, region = part(kind)
    pixels = np.zeros((*size[::-1], 4), np.uint8)
    image, place = images.put(pixels, RGBA8, kind), (three(origin, 0), three(region, 1))
    api.clEnqueueFillImage(images.queue, image, np.float32([1, 0, 0.2, 1]), *place, *NO_EVENTS)
    pixels[window(origin, region)] = [255, 0, 51, 255]
    np.testing.assert_array_equal(images.get(image, pixels), pixels)

    row, slice_ = ffi.new("size_t*"), ffi.new("size_t*", 1)
    mapped = api.clEnqueueMapImage(
        images.queue, image, 1, cl.MAP_WRITE, *place, row, slice_, *NO_EVENTS
    )
    assert (row[0], slice_[0]) == (44, pitches(kind, pixels)[1])
    assert api.info("clGetMemObjectInfo", image, cl.MEM_MAP_COUNT, as_type="cl_uint") == 1
    ffi.buffer(mapped, 4)[:] = b"\1\2\3\4"
    api.clEnqueueUnmapMemObject(images.queue, image, mapped, *NO_EVENTS)
    assert list(images.get(image, pixels)[origin[::-1]]) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "flag",
    [pytest.param(cl.MEM_USE_HOST_PTR, marks=pytest.mark.cpu("no map")), cl.MEM_COPY_HOST_PTR],
)
def test_pitched_host_memory(images, api, rng, flag):
    kind = cl.MEM_OBJECT_IMAGE3D
    pixels = padded(reference.random_pixels(rng, SIZE[::-1], *RGBA8))
    row, slice_ = pitches(kind, pixels)
    description = describe(kind, SIZE, image_row_pitch=row, image_slice_pitch=slice_)
    image = images.create(RGBA8, description, flag, pixels)
    np.testing.assert_array_equal(images.get(image, pixels.copy()), pixels)
    api.clEnqueueFillImage(images.queue, image, np.ones(4, "f4"), [0] * 3, SIZE, *NO_EVENTS)
    images.queue.finish()
    assert (pixels == 255).all() == (flag == cl.MEM_USE_HOST_PTR)


def test_views_share_their_parents_memory(images, api, rng):
    kind, pixels = cl.MEM_OBJECT_IMAGE2D, reference.random_pixels(rng, (4, 8), *RGBA8)
    buffer = images.ocl.put(pixels)
    plain = images.create(
        RGBA8, describe(kind, (5, 4), image_row_pitch=32, mem_object=buffer.int_ptr)
    )
    assert api.info("clGetImageInfo", plain, cl.IMAGE_BUFFER, as_type="cl_mem") == buffer.int_ptr
    description = describe(kind, (5, 4), image_row_pitch=32, mem_object=plain.int_ptr)
    srgb = images.create((cl.sRGBA, cl.UNORM_INT8), description)
    del buffer, plain
    np.testing.assert_array_equal(images.get(srgb, pixels[:, :5].copy()), pixels[:, :5])


@pytest.mark.parametrize("kind", EXTENTS)
def test_image_info(images, api, kind):
    size, _, _ = part(kind)
    pixels = np.zeros((*size[::-1], 2), np.float32)
    image = images.put(pixels, (cl.RG, cl.FLOAT), kind)
    want = {"height": 0, "depth": 0, "array_size": 0, **dict(zip(EXTENTS[kind], size, strict=True))}
    want.update(element_size=8, row_pitch=88, slice_pitch=pitches(kind, pixels)[1])
    for name, value in want.items():
        query = getattr(cl, f"IMAGE_{name.upper()}")
        assert api.info("clGetImageInfo", image, query, as_type="size_t") == value, name
    assert api.info("clGetImageInfo", image, cl.IMAGE_FORMAT, as_type="cl_uint[]") == [
        cl.RG,
        cl.FLOAT,
    ]
    assert api.info("clGetMemObjectInfo", image, cl.MEM_TYPE, as_type="cl_uint") == kind
    assert api.info("clGetMemObjectInfo", image, cl.MEM_SIZE, as_type="size_t") == pixels.nbytes
