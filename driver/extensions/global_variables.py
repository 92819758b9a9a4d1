"""cl_intel_global_variable_access, by which the host reaches SYCL's `device_global`."""

from __future__ import annotations

from lanecl.driver.entry import Address, CLError, alias, require
from lanecl.driver.execution.enqueue import Events
from lanecl.driver.memory.svm import checked_place
from lanecl.hints import Callable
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


def _transfer(command_type: int, access: str) -> Callable[..., None]:
    def enqueue(
        queue: Queue,
        program: Program,
        name: str | None,
        blocking: int,
        size: int,
        offset: int,
        ptr: Address,
        events: Events,
    ) -> None:
        variable = _place(queue, program, name, size, offset, access)
        host = checked_place(queue, "ptr", ptr, size)
        target, source = (host, variable) if access == "read" else (variable, host)
        events.enqueue(command_type, Copy(target, source, (size, 1, 1)), blocking)

    return enqueue


_read = _transfer(cl.COMMAND_READ_GLOBAL_VARIABLE_INTEL, "read")
_write = _transfer(cl.COMMAND_WRITE_GLOBAL_VARIABLE_INTEL, "write")
alias("clEnqueueReadGlobalVariableINTEL", _read)
alias("clEnqueueWriteGlobalVariableINTEL", _write)
