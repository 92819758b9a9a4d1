"""Makes seeded calls with invalid arguments: `python -m tests.guest.invalid_calls SEED COUNT`.

Each starts as a plausible call, in which a few arguments are then spoiled. Pointers are NULL or
lead to enough memory, and handles are NULL, released, or of any type: nothing can tell a wild
pointer from a good one. It prints how often each status came back.
"""

import collections
import json
import random
import sys

from lanecl.driver.api import FUNCTION_NAMES, signature
from lanecl.icd.home import LIBRARY, vendors_folder
from lanecl.runtime import cl
from tests.support.api import Api, ffi

SOURCE = "kernel void k(global int *o, local int *l, int n) { if (o) o[0] = n; }"
ODD_NUMBERS = (0, 1, 2, 3, 7, 64, 255, 4097, 1 << 31, (1 << 32) - 1, 1 << 62, (1 << 64) - 1)
# With these, a call may succeed and then rightly use memory or wait for ever.
LEFT_OUT = ("clEnqueueSVMFree", "clSVMFree", "clCreateUserEvent", "clEnqueueNativeKernel")
COUNTS = ("count", "work_dim", "length", "arg_size", "spec_size", "pattern_size")
HOST_BYTES = 1 << 20
ENUMS = [value for name, value in vars(cl).items() if name[0] != "_" and value >= 0x900]


def create_objects(api):
    platform, device = ffi.new("cl_platform_id*"), ffi.new("cl_device_id*")
    api.clGetPlatformIDs(1, platform, None)
    api.clGetDeviceIDs(platform[0], cl.DEVICE_TYPE_CPU, 1, device, None)
    context = api.clCreateContext(None, 1, device, None, None)
    queue = api.clCreateCommandQueue(context, device[0], cl.QUEUE_PROFILING_ENABLE)
    program = api.clCreateProgramWithSource(context, 1, [SOURCE], None)
    api.clBuildProgram(program, 0, None, None, None, None)
    kernel, event = api.clCreateKernel(program, "k"), ffi.new("cl_event*")
    api.clSetKernelArg(kernel, 0, 8, None)
    api.clSetKernelArg(kernel, 1, 64, None)
    api.clSetKernelArg(kernel, 2, 4, bytes(4))
    api.clEnqueueMarker(queue, event)
    rgba = ffi.new("cl_image_format*", [cl.RGBA, cl.UNORM_INT8])
    flags = [cl.COMMAND_BUFFER_FLAGS_KHR, cl.COMMAND_BUFFER_MUTABLE_KHR, 0]
    recorded, launch = api.clCreateCommandBufferKHR(1, [queue], flags), ffi.new("uintptr_t*")
    sizes = 1, None, [4], None
    api.clCommandNDRangeKernelKHR(recorded, 0, None, kernel, *sizes, 0, None, None, launch)
    return {
        "cl_command_buffer_khr": recorded,
        "cl_mutable_command_khr": launch[0],
        "cl_platform_id": platform[0],
        "cl_device_id": device[0],
        "cl_context": context,
        "cl_command_queue": queue,
        "cl_mem": api.clCreateBuffer(context, 0, 4096, None),
        "image": api.clCreateImage2D(context, 0, rgba, 16, 16, 0, None),
        "cl_sampler": api.clCreateSampler(context, 0, cl.ADDRESS_CLAMP, cl.FILTER_NEAREST),
        "cl_program": program,
        "cl_kernel": kernel,
        "cl_event": event[0],
    }


def release_objects(api, objects):
    api.clFinish(objects["cl_command_queue"])
    api.clReleaseMemObject(objects["image"])
    for name in FUNCTION_NAMES:
        if name.startswith("clRelease") and "Device" not in name:
            api.status.__getattr__(name)(objects[signature(name)[1][0][0]])


class Generator:
    def __init__(self, api, seed):
        self.api, self.random = api, random.Random(seed)
        self.released = create_objects(api)
        release_objects(api, self.released)
        self.live, self.foreign = create_objects(api), create_objects(api)
        self.host = ffi.new("char[]", HOST_BYTES)

    def plausible(self, c_type, name):
        element = c_type.removeprefix("const ").removesuffix("*")
        if name == "command_queue" and self.is_recording:
            return None
        if c_type in self.live:
            return self.live["image" if "image" in name else c_type]
        if name in ("event_wait_list", "event", "host_ptr", "mutable_handle") or "propert" in name:
            return None
        if name.endswith("wait_list"):
            return None
        if element in self.live:
            return ffi.new(f"{element}[]", [self.live[element]] * 64)
        if element == "size_t" and c_type[-1] == "*":
            return ffi.new("size_t[]", [int("origin" not in name)] * 64)
        if c_type == "const char*":
            return "k" if "name" in name else ""
        if c_type.endswith("char**"):
            return [SOURCE.encode()] * 64
        if c_type == "const cl_image_format*":
            return ffi.new("cl_image_format*", [cl.RGBA, cl.UNORM_INT8])
        if c_type == "const cl_image_desc*":
            return ffi.new("cl_image_desc*", [cl.MEM_OBJECT_IMAGE2D, 8, 8])
        if c_type[-1] == "*":
            return self.zeroed(c_type, name)
        if name == "param_name":
            return self.random.choice(ENUMS)
        if name in ("size", "param_value_size"):
            return 64
        return 1 if name in COUNTS or name.startswith(("num_", "blocking")) else None

    def zeroed(self, c_type, name):
        """Transfers may outlast their call, so they share memory that stays."""
        block = self.host if "ptr" in name else ffi.new("char[]", 8192)
        self.keep.append(block)
        return ffi.cast(c_type, block)

    def spoiled(self, function, c_type, name):
        choose = self.random.choice
        element = c_type.removeprefix("const ").removesuffix("*")
        if element in self.live:
            pool = choose([self.released, self.live, self.foreign])
            handle = choose([0, pool[element], choose(list(pool.values()))])
            return handle if c_type == element else choose([None, [handle] * 64])
        if c_type == "const size_t*" and name != "lengths":
            # A launch over a huge range is valid, and would take for ever.
            numbers = ODD_NUMBERS[:7] if name == "global_work_size" else ODD_NUMBERS
            numbers = ODD_NUMBERS[:6] if name == "host_origin" else numbers
            return choose([None, [choose(numbers) for _ in range(64)]])
        if c_type.endswith("properties*") or c_type.endswith("property*"):
            return [choose(ENUMS), choose(ODD_NUMBERS[:9]) * ("Context" not in function), 0, 0]
        if c_type == "const cl_image_desc*":
            sizes = [choose(ODD_NUMBERS) for _ in range(6)]
            return ffi.new("cl_image_desc*", [cl.MEM_OBJECT_BUFFER + choose(range(8)), *sizes])
        if c_type == "const char*":
            return choose([None, "", "-bogus", "-D", b"\xff\xfe", '-I"'])
        if ffi.typeof(c_type).kind != "primitive" or c_type == "cl_mem_device_address_ext":
            return None
        # These measure the caller's own memory, which the driver has to trust.
        if name in COUNTS or name.startswith("num_") or name == "param_value_size":
            return choose(ODD_NUMBERS[:6])
        if "pitch" in name or (name == "size" and ("SVM" in function or "Memcpy" in function)):
            return choose(ODD_NUMBERS[:7])
        return int(ffi.cast(c_type, choose(ODD_NUMBERS + tuple(ENUMS[:4]))))

    def call(self, function):
        self.keep, self.is_recording = [], function.startswith("clCommand")
        parameters = [pair for pair in signature(function)[1] if pair[1] != "errcode_ret"]
        arguments = [self.plausible(*pair) for pair in parameters]
        for _ in range(self.random.randint(1, 3) if parameters else 0):
            index = self.random.randrange(len(parameters))
            arguments[index] = self.spoiled(function, *parameters[index])
        if function.startswith("clRelease"):
            getattr(self.api.status, function.replace("Release", "Retain"))(*arguments)
        print(function, arguments, file=sys.stderr, flush=True)
        return getattr(self.api.status, function)(*arguments)


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:])
    generator = Generator(Api(vendors_folder().parent / LIBRARY.name), seed)
    functions = [name for name in FUNCTION_NAMES if name not in LEFT_OUT and "Icd" not in name]
    statuses = (generator.call(generator.random.choice(functions)) for _ in range(count))
    print(json.dumps(collections.Counter(statuses)))
