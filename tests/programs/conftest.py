import pytest

from lanecl.runtime import cl
from tests.support.api import ffi


class Programs:
    """The program calls of the C API, with their usual arguments filled in."""

    def __init__(self, api, context):
        self.api, self.context, self.device = api, context, context.devices[0]

    def create(self, source):
        return self.api.clCreateProgramWithSource(self.context, 1, [source], None)

    def try_build(self, program, options=""):
        return self.api.status.clBuildProgram(program, 0, None, options, None, None)

    def build(self, source, options=""):
        program = self.create(source)
        assert self.try_build(program, options) == cl.SUCCESS, self.log(program)
        return program

    def compile(self, source, options=""):
        program = self.create(source)
        self.api.clCompileProgram(program, 0, None, options, 0, None, None, None, None)
        return program

    def link(self, *inputs, options=""):
        """The new program or 0, and the status."""
        status = ffi.new("cl_int*")
        program = self.api.raw.clLinkProgram(
            self.context, 0, None, options, len(inputs), inputs, None, None, status
        )
        return program, status[0]

    def load(self, binary):
        """The new program or 0, and the status."""
        status, binary_status = ffi.new("cl_int*"), ffi.new("cl_int*", 1)
        data = ffi.new("unsigned char[]", binary)
        program = self.api.raw.clCreateProgramWithBinary(
            self.context, 1, [self.device], [len(binary)], [data], binary_status, status
        )
        assert binary_status[0] == status[0]
        return program, status[0]

    def binary(self, program):
        size = self.api.info("clGetProgramInfo", program, cl.PROGRAM_BINARY_SIZES, as_type="size_t")
        data = ffi.new("char[]", size)
        self.api.clGetProgramInfo(program, cl.PROGRAM_BINARIES, 8, ffi.new("char*[]", [data]), None)
        return bytes(ffi.buffer(data))

    def build_info(self, program, name, as_type):
        return self.api.info("clGetProgramBuildInfo", program, self.device, name, as_type=as_type)

    def log(self, program):
        return self.build_info(program, cl.PROGRAM_BUILD_LOG, "str")

    def kernel(self, program, name="k"):
        import pyopencl

        return pyopencl.Kernel.from_int_ptr(self.api.clCreateKernel(program, name), retain=False)


@pytest.fixture
def programs(api, context):
    return Programs(api, context)
