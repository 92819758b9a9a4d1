"""Compiles and runs kernels with no driver between, to see the stages or choose the target."""

import ctypes
import struct

import numpy as np

from lanecl.compiler import protocol
from lanecl.compiler.backends.cpu import llvm, shared_object
from lanecl.compiler.backends.cpu.pipeline import compile_kernel
from lanecl.compiler.frontend.kernel_module import scalar_ir
from tests.support.building import build_source

OPEN_NONE = ctypes.CFUNCTYPE(ctypes.c_uint64)(
    lambda: 0
)  # the answer to every report of a standstill


def compiled(source, plan="general", isa="avx2", target=None, options="", **facts):
    """The job of the source's last kernel, which is verified after every pass."""
    unit = build_source(source, f"-w {options}")
    kernel = unit["manifest"]["kernels"][-1]
    request = {"kernel": kernel, "facts": facts, "plan": plan, "isa": isa}
    scalar = scalar_ir(unit["ir"], kernel["name"])
    return compile_kernel(scalar, request, lambda _, code: code.verify(), target)


def first_bodies(job):
    return [each.both[0] for each in job.bodies]


def launch_facts(whole, local):
    whole, local = ((*sizes, 1, 1)[:3] for sizes in (whole, local))
    return {"global_size": whole, "local_size": local, "zero_offset": True, "disjoint": True}


def run(result, folder, whole, local, *arguments, offset=0):
    """Runs every group on this thread, changing the numpy arrays among the arguments."""
    path = folder / f"{len(list(folder.iterdir()))}.so"
    name, target = result.recipe.name, result.recipe.target
    path.write_bytes(shared_object.link(llvm.machine_code(result.module, target, 2), name, target))
    groups = [-(-total // size) for total, size in zip(whole, local, strict=True)]
    block = bytearray(
        struct.pack("<16Q", *whole, *local, offset, 0, 0, *groups, 3, 0, 0, 0) + bytes(256)
    )
    for slot, value in zip(result.arguments.values(), arguments, strict=True):
        data = (np.uintp(value.ctypes.data) if value.ndim else value).tobytes()
        start = protocol.LAUNCH_ARGUMENTS + slot["offset"]
        block[start : start + len(data)] = data
    width = local[result.recipe.lane_axis]
    items = (width + result.recipe.lanes) * int(np.prod(local)) // width
    scratch_bytes = result.scratch_fixed + result.scratch_per_item * items
    local_bytes = 1 << 16
    memory = np.zeros(local_bytes + scratch_bytes + 3 * protocol.LOCAL_SLACK, np.uint8)
    start = (memory.ctypes.data + protocol.LOCAL_SLACK + 1024) & -1024
    report = start - memory.ctypes.data + local_bytes + protocol.SCRATCH_STANDSTILL
    memory[report : report + 8].view(np.uintp)[0] = ctypes.cast(OPEN_NONE, ctypes.c_void_p).value
    entry = ctypes.CDLL(path)[name]
    entry.argtypes = [ctypes.c_char_p, *[ctypes.c_uint64] * 4]
    entry(bytes(block), start, start + local_bytes, 0, int(np.prod(groups)))
