"""Creating pipes, asking about them, and passing them."""

import pyopencl
import pytest

from lanecl.runtime import cl


@pytest.mark.parametrize(
    ("flags", "packet", "count", "properties", "code"),
    [
        (cl.MEM_READ_ONLY, 4, 4, None, cl.INVALID_VALUE),
        (0, 4, 4, [1, 1, 0], cl.INVALID_VALUE),
        (0, 0, 4, None, cl.INVALID_PIPE_SIZE),
        (0, 4, 0, None, cl.INVALID_PIPE_SIZE),
        (0, 1 << 20, 4, None, cl.INVALID_PIPE_SIZE),
        (0, 4096, (1 << 32) - 1, None, cl.MEM_OBJECT_ALLOCATION_FAILURE),
    ],
)
def test_bad_pipes(api, context, flags, packet, count, properties, code):
    assert api.status.clCreatePipe(context, flags, packet, count, properties) == code


def test_queries(context, device):
    pipe = pyopencl.Pipe(context, 0, 12, 5, ())
    assert [pipe.get_pipe_info(name) for name in (cl.PIPE_PACKET_SIZE, cl.PIPE_MAX_PACKETS)] == [
        12,
        5,
    ]
    assert (pipe.type, pipe.flags) == (
        cl.MEM_OBJECT_PIPE,
        cl.MEM_READ_WRITE | cl.MEM_HOST_NO_ACCESS,
    )
    assert device.max_pipe_args >= 16 and device.pipe_max_packet_size >= 1024


def test_a_pipe_is_no_buffer_even_from_a_binary(api, ocl):
    source = "kernel void k(write_only pipe short p, global int *o) {}"
    binaries = ocl.build(source, "-cl-std=CL3.0").binaries
    kernel = pyopencl.Kernel(pyopencl.Program(ocl.context, [ocl.device], binaries).build(), "k")
    pipe, buffer = pyopencl.Pipe(ocl.context, 0, 2, 4, ()), pyopencl.Buffer(ocl.context, 0, 4)
    assert kernel.get_arg_info(0, cl.KERNEL_ARG_TYPE_QUALIFIER) == cl.KERNEL_ARG_TYPE_PIPE
    for call in (
        lambda: kernel.set_arg(0, buffer),
        lambda: kernel.set_arg(0, None),
        lambda: kernel.set_arg(1, pipe),
    ):
        with pytest.raises(pyopencl.Error, match="INVALID_MEM_OBJECT"):
            call()
    assert (
        api.status.clGetPipeInfo(buffer, cl.PIPE_MAX_PACKETS, 0, None, None)
        == cl.INVALID_MEM_OBJECT
    )
    assert (
        api.status.clEnqueueCopyBuffer(ocl.queue, pipe, buffer, 0, 0, 4, 0, None, None)
        == cl.INVALID_MEM_OBJECT
    )
