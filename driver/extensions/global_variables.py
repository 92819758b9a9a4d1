"""cl_intel_global_variable_access, by which the host reaches SYCL's `device_global`."""

from __future__ import annotations

from lanecl.driver.entry import Address, CLError, entry_point, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.memory.svm import checked_place
from lanecl.runtime import cl
from lanecl.runtime.commands.operations import Copy, Place
from lanecl.runtime.objects.program import Program
from lanecl.runtime.objects.queue import Queue


def _place(
    queue: Queue, program: Program, name: str | None, size: int, offset: int, access: str
) -> Place:
    is_able = queue.device.capabilities.has("cl_intel_global_variable_access")
    require(is_able, cl.INVALID_OPERATION, "the host cannot reach this device's variables")
    require(program.context is queue.context, cl.INVALID_CONTEXT, "program is of another context")
    build = program.build_for(queue.device)
    if not (build and build.executable):
        raise CLError(cl.INVALID_PROGRAM_EXECUTABLE, "the program is not built for this device")
    require(name is not None, cl.INVALID_VALUE, "name is NULL")
    variable = build.executable.manifest.get("variables", {}).get(name or "")
    if not variable:
        raise CLError(cl.INVALID_ARG_VALUE, f"the program has no variable {name!r}")
    problem = f"{size} bytes at offset {offset} pass the {variable['size']} bytes of {name!r}"
    require(offset + size <= variable["size"], cl.INVALID_VALUE, problem)
    is_allowed = access in variable["access"]
    require(is_allowed, cl.INVALID_OPERATION, f"the host may not {access} {name!r}")
    return build.executable.variables(), variable["offset"] + offset, 0, 0


@entry_point
def clEnqueueReadGlobalVariableINTEL(
    queue: Queue,
    program: Program,
    name: str | None,
    blocking: int,
    size: int,
    offset: int,
    ptr: Address,
    events: Events,
) -> None:
    source = _place(queue, program, name, size, offset, "read")
    copy = Copy(checked_place(queue, "ptr", ptr, size), source, (size, 1, 1))
    events.enqueue(cl.COMMAND_READ_GLOBAL_VARIABLE_INTEL, copy, blocking)


@entry_point
def clEnqueueWriteGlobalVariableINTEL(
    queue: Queue,
    program: Program,
    name: str | None,
    blocking: int,
    size: int,
    offset: int,
    ptr: Address,
    events: Events,
) -> None:
    target = _place(queue, program, name, size, offset, "write")
    copy = Copy(target, checked_place(queue, "ptr", ptr, size), (size, 1, 1))
    events.enqueue(cl.COMMAND_WRITE_GLOBAL_VARIABLE_INTEL, copy, blocking)
