"""The error and the message for each problem that the C code finds with a launch."""

from __future__ import annotations

from lanecl.hints import Any
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Device
from lanecl.runtime.errors import CLError
from lanecl.runtime.ffi import lib
from lanecl.runtime.objects.kernel import Kernel

_PROBLEMS = {
    lib.LAUNCH_NO_CODE: (cl.INVALID_PROGRAM_EXECUTABLE, "it is not built for the queue's device"),
    lib.LAUNCH_BAD_DIMENSIONS: (cl.INVALID_WORK_DIMENSION, "work_dim is not 1, 2 or 3"),
    lib.LAUNCH_TOO_MANY_ITEMS: (
        cl.INVALID_GLOBAL_WORK_SIZE,
        "global_work_size {size} is too large",
    ),
    lib.LAUNCH_OFFSET_OVERFLOWS: (cl.INVALID_GLOBAL_OFFSET, "global_work_offset + size overflows"),
    lib.LAUNCH_EMPTY_GROUP: (cl.INVALID_WORK_GROUP_SIZE, "local_work_size {group} has a 0"),
    lib.LAUNCH_GROUP_TOO_LONG: (
        cl.INVALID_WORK_ITEM_SIZE,
        "local_work_size {group} has a side over {sides}",
    ),
    lib.LAUNCH_GROUP_TOO_LARGE: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} has over {limits.max_group_size} work-items",
    ),
    lib.LAUNCH_NOT_REQUIRED_SIZE: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} is not its reqd_work_group_size {required}",
    ),
    lib.LAUNCH_NOT_REQUIRED_SUB_GROUPS: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} does not have its {sub_groups} sub-groups",
    ),
    lib.LAUNCH_NOT_UNIFORM: (
        cl.INVALID_WORK_GROUP_SIZE,
        "local_work_size {group} does not divide global_work_size {size}",
    ),
    lib.LAUNCH_ARGUMENT_UNSET: (cl.INVALID_KERNEL_ARGS, "nothing is set for {unset}"),
    lib.LAUNCH_ARGUMENT_RELEASED: (
        cl.INVALID_MEM_OBJECT,
        "what was set for {released} is released",
    ),
    lib.LAUNCH_TOO_MUCH_LOCAL_MEMORY: (
        cl.OUT_OF_RESOURCES,
        "it needs {local_bytes} bytes of local memory, and there are {limits.local_memory_bytes}",
    ),
    lib.LAUNCH_OUT_OF_MEMORY: (cl.OUT_OF_HOST_MEMORY, "out of memory"),
}


def error(problem: int, kernel: Kernel, device: Device, sizes: Any) -> CLError:
    signature, limits = kernel.signature, device.capabilities
    arguments = [
        (f"argument {index} ({declared['name']})", kernel.arguments[index])
        for index, declared in enumerate(signature["arguments"])
    ]
    code, template = _PROBLEMS[problem]
    message = template.format(
        limits=limits,
        sides=limits.max_group_sides()[: sizes.work_dim],
        size=list(sizes.global_size)[: sizes.work_dim],
        group=list(sizes.local_size)[: sizes.work_dim],
        required=signature["required_group_size"],
        sub_groups=signature.get("required_sub_groups"),
        unset=", ".join(name for name, state in arguments if not state.is_set),
        released=", ".join(
            name
            for name, state in arguments
            if state.memory
            and not (state.memory.serial == state.serial and state.memory.resource.pins)
        ),
        local_bytes=signature["local_bytes"] + kernel.local_argument_bytes(),
    )
    return CLError(code, f"kernel {signature['name']}: {message}")
