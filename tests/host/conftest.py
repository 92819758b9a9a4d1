"""A context and a queue made through the C API, with the errors that the context was told of."""

import time

import numpy as np
import pytest

from lanecl.runtime import cl
from tests.support.api import ffi


class Session:
    def __init__(self, api, devices):
        self.api, self.device, self.messages = api, devices[0], []
        self._notify = ffi.callback(
            "context_notify", lambda text, *_: self.messages.append(ffi.string(text).decode())
        )
        self.context = api.clCreateContext(None, len(devices), devices, self._notify, None)
        self.queue = self.new_queue()

    def new_queue(self, flags=0):
        return self.api.clCreateCommandQueue(self.context, self.device, flags)

    def buffer(self, contents, flags=0):
        """`contents` is an array, or a size in bytes."""
        if isinstance(contents, int):
            return self.api.clCreateBuffer(self.context, flags, contents, None)
        flags |= cl.MEM_COPY_HOST_PTR
        return self.api.clCreateBuffer(self.context, flags, contents.nbytes, contents)

    def read(self, buffer, dtype="u1"):
        size = self.api.info("clGetMemObjectInfo", buffer, cl.MEM_SIZE, as_type="size_t")
        data = np.empty(size, "u1")
        self.api.clEnqueueReadBuffer(self.queue, buffer, True, 0, size, data, 0, None, None)
        return data.view(dtype)

    def kernel(self, source, *arguments, options=""):
        """The `k` of a source. An integer argument is a buffer, and any other a numpy scalar."""
        program = self.api.clCreateProgramWithSource(self.context, 1, [source], None)
        self.api.clBuildProgram(program, 0, None, options, None, None)
        kernel = self.api.clCreateKernel(program, "k")
        self.api.clReleaseProgram(program)
        for index, argument in enumerate(arguments):
            self.set_argument(kernel, index, argument)
        return kernel

    def set_argument(self, kernel, index, argument):
        value = np.array(np.uint64(argument) if isinstance(argument, int) else argument)
        self.api.clSetKernelArg(kernel, index, value.nbytes, value)

    def enqueue(self, name, *arguments, after=(), queue=None):
        """Calls clEnqueue`name`, and returns the event."""
        event = ffi.new("cl_event*")
        function = getattr(self.api, f"clEnqueue{name}")
        function(queue or self.queue, *arguments, len(after), list(after) or None, event)
        return event[0]

    def refusal(self, name, *arguments):
        """The status of clEnqueue`name` without events."""
        return getattr(self.api.status, f"clEnqueue{name}")(self.queue, *arguments, 0, None, None)

    def launch(self, kernel, size, local=None, **keywords):
        return self.enqueue("NDRangeKernel", kernel, len(size), None, size, local, **keywords)

    def status(self, event):
        name = cl.EVENT_COMMAND_EXECUTION_STATUS
        return self.api.info("clGetEventInfo", event, name, as_type="cl_int")

    def user_event(self):
        return self.api.clCreateUserEvent(self.context)


@pytest.fixture
def new_session(direct_api, device):
    return lambda devices=None: Session(direct_api, devices or [device.int_ptr])


@pytest.fixture
def session(new_session):
    return new_session()


@pytest.fixture
def eventually():
    """Waits for something that another thread brings about."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.001)

    return wait
