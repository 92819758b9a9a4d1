"""Each bad image or sampler call gets its specified code."""

import numpy as np
import pyopencl
import pytest

from lanecl.runtime import cl
from tests.images.helpers import RGBA8, describe, image_format
from tests.support.api import ffi

NO_EVENTS = (0, None, None)
PLANE, VOLUME, ROW = cl.MEM_OBJECT_IMAGE2D, cl.MEM_OBJECT_IMAGE3D, cl.MEM_OBJECT_IMAGE1D_BUFFER
HOST = np.zeros((4, 4, 4), np.uint8)
COPIED = {"flags": cl.MEM_COPY_HOST_PTR, "host": HOST}


@pytest.fixture
def create(api, context):
    def status(pair=RGBA8, kind=PLANE, size=(4, 4), flags=0, host=None, **fields):
        description = describe(kind, size, **fields)
        return api.status.clCreateImage(context, flags, image_format(pair), description, host)

    return status


@pytest.mark.parametrize(
    ("code", "changes"),
    [
        (cl.INVALID_VALUE, {"flags": cl.MEM_READ_ONLY | cl.MEM_WRITE_ONLY}),
        (cl.INVALID_HOST_PTR, {"host": HOST}),
        (cl.INVALID_HOST_PTR, {"flags": cl.MEM_USE_HOST_PTR}),
        (cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, {"pair": (1, cl.FLOAT)}),
        (cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, {"pair": (cl.RGBA, 1)}),
        (cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, {"pair": (cl.BGRA, cl.FLOAT)}),
        (cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, {"pair": (cl.RGBA, cl.UNORM_SHORT_565)}),
        (cl.IMAGE_FORMAT_NOT_SUPPORTED, {"pair": (cl.RGB, cl.UNORM_SHORT_565)}),
        (
            cl.IMAGE_FORMAT_NOT_SUPPORTED,
            {"pair": (cl.DEPTH, cl.FLOAT), "kind": VOLUME, "size": (2, 2, 2)},
        ),
        (cl.INVALID_IMAGE_SIZE, {"size": (0, 4)}),
        (cl.INVALID_IMAGE_SIZE, {"size": (4, 1 << 62)}),
        (cl.INVALID_IMAGE_SIZE, {"kind": VOLUME, "size": (2, 2, 2049)}),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"image_type": cl.MEM_OBJECT_BUFFER}),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"num_mip_levels": 2}),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"image_row_pitch": 16}),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"image_row_pitch": 12, **COPIED}),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"image_row_pitch": 18, **COPIED}),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"image_row_pitch": 1 << 63, **COPIED}),
        (
            cl.INVALID_IMAGE_DESCRIPTOR,
            {"kind": VOLUME, "size": (2, 2, 2), "image_slice_pitch": 8, **COPIED},
        ),
        (cl.INVALID_IMAGE_DESCRIPTOR, {"kind": ROW, "size": (4,)}),
    ],
)
def test_creation(create, code, changes):
    assert create(**changes) == code


def test_missing_format_or_descriptor(api, context):
    plane, pair = describe(PLANE, (4, 4)), image_format(RGBA8)
    assert (
        api.status.clCreateImage(context, 0, None, plane, None)
        == cl.INVALID_IMAGE_FORMAT_DESCRIPTOR
    )
    assert api.status.clCreateImage(context, 0, pair, None, None) == cl.INVALID_IMAGE_DESCRIPTOR
    assert (
        api.status.clCreateImageWithProperties(context, [1, 1, 0], 0, pair, plane, None)
        == cl.INVALID_PROPERTY
    )
    assert api.status.clCreateImage2D(context, 0, pair, 4, 4, 16, None) == cl.INVALID_IMAGE_SIZE
    assert (
        api.status.clCreateImage3D(context, 0, pair, 4, 4, 1, 0, 0, None) == cl.INVALID_IMAGE_SIZE
    )


def test_views(api, images, create):
    buffer = api.clCreateBuffer(images.context, cl.MEM_READ_ONLY, 64, None)
    assert create(mem_object=buffer, size=(4, 5)) == cl.INVALID_IMAGE_SIZE
    assert create(mem_object=buffer, flags=cl.MEM_WRITE_ONLY) == cl.INVALID_VALUE
    assert create(mem_object=buffer, **COPIED) == cl.INVALID_VALUE
    assert create(mem_object=buffer, kind=VOLUME, size=(2, 2, 2)) == cl.INVALID_IMAGE_DESCRIPTOR
    image = images.put(HOST)
    assert create(mem_object=image.int_ptr, size=(2, 4)) == cl.INVALID_IMAGE_DESCRIPTOR
    assert create((cl.R, cl.FLOAT), mem_object=image.int_ptr) == cl.INVALID_IMAGE_FORMAT_DESCRIPTOR
    api.clReleaseMemObject(buffer)


def test_transfers(api, images):
    queue, image, buffer = images.queue, images.put(HOST), images.ocl.put(HOST)

    def read(source=image, origin=(0, 0, 0), region=(4, 4, 1), pitch=0, host=HOST):
        return api.status.clEnqueueReadImage(
            queue, source, 1, origin, region, pitch, 0, host, *NO_EVENTS
        )

    def copy(target, origin):
        return api.status.clEnqueueCopyImage(
            queue, image, target, [0] * 3, origin, [2, 2, 1], *NO_EVENTS
        )

    assert read(source=buffer) == cl.INVALID_MEM_OBJECT
    for changes in (
        {"origin": None},
        {"origin": (1, 0, 0)},
        {"origin": ((1 << 64) - 1, 0, 0)},
        {"region": (4, 0, 1)},
        {"region": (4, 4, 2)},
        {"pitch": 15},
        {"host": None},
    ):
        assert read(**changes) == cl.INVALID_VALUE, changes
    assert (
        read(images.create(RGBA8, describe(PLANE, (4, 4)), cl.MEM_HOST_WRITE_ONLY))
        == cl.INVALID_OPERATION
    )
    assert copy(image, [1, 1, 0]) == cl.MEM_COPY_OVERLAP
    assert copy(image, [2, 1, 0]) == cl.SUCCESS
    assert copy(images.put(HOST, (cl.BGRA, cl.UNORM_INT8)), [0] * 3) == cl.IMAGE_FORMAT_MISMATCH
    whole = ([0] * 3, [4, 4, 1])
    assert (
        api.status.clEnqueueCopyImageToBuffer(queue, image, buffer, *whole, 1, *NO_EVENTS)
        == cl.INVALID_VALUE
    )
    assert api.status.clEnqueueFillImage(queue, image, None, *whole, *NO_EVENTS) == cl.INVALID_VALUE
    assert (
        api.status.clEnqueueMapImage(queue, image, 1, cl.MAP_READ, *whole, None, None, *NO_EVENTS)
        == cl.INVALID_VALUE
    )
    assert (
        api.status.clEnqueueReadBuffer(queue, image, 1, 0, 4, HOST, *NO_EVENTS)
        == cl.INVALID_MEM_OBJECT
    )


def test_samplers(api, context):
    properties = [cl.SAMPLER_FILTER_MODE, cl.FILTER_LINEAR, 0]
    sampler = api.clCreateSamplerWithProperties(context, properties)
    for query, value in {
        cl.SAMPLER_FILTER_MODE: cl.FILTER_LINEAR,
        cl.SAMPLER_ADDRESSING_MODE: cl.ADDRESS_CLAMP,
        cl.SAMPLER_NORMALIZED_COORDS: 1,
    }.items():
        assert api.info("clGetSamplerInfo", sampler, query, as_type="cl_uint") == value
    assert (
        api.info("clGetSamplerInfo", sampler, cl.SAMPLER_PROPERTIES, as_type="cl_ulong[]")
        == properties
    )
    api.clReleaseSampler(sampler)
    assert api.status.clRetainSampler(sampler) == cl.INVALID_SAMPLER
    for bad in ([1, 1, 0], properties[:2] + properties, [cl.SAMPLER_NORMALIZED_COORDS, 2, 0]):
        assert api.status.clCreateSamplerWithProperties(context, bad) == cl.INVALID_VALUE
    assert api.status.clCreateSampler(context, 1, 0, cl.FILTER_LINEAR) == cl.INVALID_VALUE


def test_format_list_arguments(api, context):
    formats, status = ffi.new("cl_image_format[1]"), api.status.clGetSupportedImageFormats
    assert status(context, 0, cl.MEM_OBJECT_BUFFER, 1, formats, None) == cl.INVALID_VALUE
    assert status(context, 0, PLANE, 0, formats, None) == cl.INVALID_VALUE
    assert status(context, 1 << 40, PLANE, 1, formats, None) == cl.INVALID_VALUE


def test_regions_mapped_for_writing_may_overlap(api, queue, images):
    image, pitch = images.put(HOST), ffi.new("size_t*")

    def tile(calls, x, y):
        box = [x, y, 0], [2, 2, 1]
        return calls.clEnqueueMapImage(queue, image, 1, cl.MAP_WRITE, *box, pitch, None, *NO_EVENTS)

    first, second = tile(api, 0, 0), tile(api, 1, 1)
    assert ffi.cast("char*", second) - ffi.cast("char*", first) == pitch[0] + HOST.strides[1]
    for address in first, second:
        api.clEnqueueUnmapMemObject(queue, image, address, *NO_EVENTS)


def test_a_depth_argument_needs_a_depth_image(api, context, images):
    source = "kernel void k(image2d_depth_t depth, image2d_t any) {}"
    program = api.clCreateProgramWithSource(context, 1, [source], None)
    api.clBuildProgram(program, 0, None, "-cl-std=CL3.0", None, None)
    kernel = api.clCreateKernel(program, "k")
    for order, expected in (cl.DEPTH, cl.SUCCESS), (cl.R, cl.INVALID_MEM_OBJECT):
        image = images.create((order, cl.FLOAT), describe(PLANE, (4, 4)))
        value = ffi.new("cl_mem*", image.int_ptr)
        assert api.status.clSetKernelArg(kernel, 0, 8, value) == expected
        assert api.status.clSetKernelArg(kernel, 1, 8, value) == cl.SUCCESS


def test_an_image_s_type_is_checked_behind_a_typedef(api, ocl, images):
    kernel = ocl.kernel("typedef image3d_t volume; kernel void k(volume v) {}")
    plane = ffi.new("cl_mem*", images.put(HOST, (cl.RGBA, cl.UNORM_INT8)).int_ptr)
    assert api.status.clSetKernelArg(kernel, 0, 8, plane) == cl.INVALID_MEM_OBJECT


def test_an_argument_takes_one_image_after_another(ocl, images):
    kernel = ocl.kernel("kernel void k(image2d_t in, global int *n) { *n = get_image_width(in); }")
    for width in 4, 9, 5:
        image = images.create((cl.R, cl.FLOAT), describe(PLANE, (width, 4)))
        assert ocl.run(kernel, 1, image, np.zeros(1, "i4"))[0] == width
    with pytest.raises(pyopencl.LogicError, match="INVALID_ARG_VALUE"):
        kernel.set_arg(
            0, pyopencl.create_image(ocl.context, cl.MEM_WRITE_ONLY, image.format, (4, 4))
        )
