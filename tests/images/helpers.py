"""Images as numpy arrays indexed [layer or z, y, x, channel], without the axes they lack."""

import numpy as np
import pyopencl

from lanecl.runtime import cl
from tests.support.api import ffi

# The fields of cl_image_desc that each kind of image uses, x first.
EXTENTS = {
    cl.MEM_OBJECT_IMAGE1D: ("width",),
    cl.MEM_OBJECT_IMAGE1D_BUFFER: ("width",),
    cl.MEM_OBJECT_IMAGE1D_ARRAY: ("width", "array_size"),
    cl.MEM_OBJECT_IMAGE2D: ("width", "height"),
    cl.MEM_OBJECT_IMAGE2D_ARRAY: ("width", "height", "array_size"),
    cl.MEM_OBJECT_IMAGE3D: ("width", "height", "depth"),
}
RGBA8 = (cl.RGBA, cl.UNORM_INT8)


def describe(kind, size, **fields):
    extents = {f"image_{name}": value for name, value in zip(EXTENTS[kind], size, strict=True)}
    return ffi.new("cl_image_desc*", {"image_type": kind, **extents, **fields})


def image_format(pair):
    return ffi.new("cl_image_format*", pair)


def three(values, fill):
    return [*values, fill, fill][:3]


class Images:
    def __init__(self, api, ocl):
        self.api, self.ocl, self.context, self.queue = api, ocl, ocl.context, ocl.queue

    def formats(self, flags=cl.MEM_READ_ONLY, kind=cl.MEM_OBJECT_IMAGE2D):
        found, count = ffi.new("cl_image_format[256]"), ffi.new("cl_uint*")
        self.api.clGetSupportedImageFormats(self.context, flags, kind, len(found), found, count)
        return [(f.image_channel_order, f.image_channel_data_type) for f in found[0 : count[0]]]

    def create(self, pair, description, flags=0, host=None):
        handle = self.api.clCreateImage(self.context, flags, image_format(pair), description, host)
        return pyopencl.Image.from_int_ptr(handle, retain=False)

    def put(self, pixels, pair=RGBA8, kind=cl.MEM_OBJECT_IMAGE2D):
        size = pixels.shape[-2::-1]
        if kind == cl.MEM_OBJECT_IMAGE1D_BUFFER:
            buffer = self.ocl.put(pixels)
            return self.create(pair, describe(kind, size, mem_object=buffer.int_ptr))
        return self.create(pair, describe(kind, size), cl.MEM_COPY_HOST_PTR, pixels)

    def get(self, image, like):
        pixels, region = np.empty_like(like), three(like.shape[-2::-1], 1)
        self.api.clEnqueueReadImage(
            self.queue, image, 1, [0] * 3, region, 0, 0, pixels, 0, None, None
        )
        return pixels
