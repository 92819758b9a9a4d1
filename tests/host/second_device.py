"""A device with memory of its own, in a driver that runs inside the test's process.

It borrows the CPU's code, but its buffers lie elsewhere and start as rubbish. So a missing
migration or a host address shows in the results.
"""

from lanecl.driver import entry
from lanecl.icd.abi import prototype
from lanecl.runtime import cl
from lanecl.runtime.commands import create
from lanecl.runtime.devices import available
from lanecl.runtime.devices.cpu.device import CPU, CpuCapabilities
from lanecl.runtime.devices.device import Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.memory.storage import Storage
from tests.support import api

moved = []  # "in" or "out", and the bytes


def at(address):
    return ffi.cast("char *", address)


class OwnMemory(Storage):
    def __init__(self, size):
        super().__init__(size)
        ffi.memmove(at(self.address), b"\xee" * size, size)

    def write(self, offset, host_address, size):
        moved.append(("in", size))
        ffi.memmove(at(self.address + offset), at(host_address), size)

    def read(self, offset, host_address, size):
        moved.append(("out", size))
        ffi.memmove(at(host_address), at(self.address + offset), size)


class CardCapabilities(CpuCapabilities):
    type, name = cl.DEVICE_TYPE_ACCELERATOR, "card"
    shares_host_memory = can_partition = False
    sub_group_sizes = (8,)
    lacks = ("cl_khr_fp64", "__opencl_c_fp64", "cl_intel_unified_shared_memory")


class Card(Device):
    launch_class = lib.cpu_launch_class()

    allocate = OwnMemory
    copy, fill = staticmethod(create.copy), staticmethod(create.fill)
    load, load_code = type(CPU).load, CPU.load_code


available.DEVICES += [Card(CardCapabilities(), 2) for _ in range(2)]


class Connection(api.Api):
    """The API with no loader: each call goes to the function that C would call."""

    def __init__(self):
        super().__init__("libc.so.6")
        self._callbacks = {}

    def _function(self, name):
        signature = prototype(name, "(*)")
        if name not in self._callbacks:
            self._callbacks[name] = ffi.callback(signature, entry.load(name))
        return api.ffi.cast(signature, int(ffi.cast("uintptr_t", self._callbacks[name])))
