"""Between the application's handles and the runtime's objects.

A handle stays valid as long as its object lives, which may be after the application's last
release: a kernel's program, say, can still be asked for and retained.
"""

from __future__ import annotations

from _weakref import ref

from lanecl.hints import Any, TypeVar
from lanecl.runtime import cl
from lanecl.runtime.errors import CLError, allocated, require
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.context import Context
from lanecl.runtime.objects.event import Event
from lanecl.runtime.objects.resource import Resource, pinned_resource

T = TypeVar("T", bound=Resource | Event)

# By `Resource.kind`: the kind in C, and the error for a bad handle.
_KINDS = {
    "device": (lib.HANDLE_DEVICE, cl.INVALID_DEVICE),
    "context": (lib.HANDLE_CONTEXT, cl.INVALID_CONTEXT),
    "queue": (lib.HANDLE_QUEUE, cl.INVALID_COMMAND_QUEUE),
    "device queue": (lib.HANDLE_DEVICE_QUEUE, cl.INVALID_COMMAND_QUEUE),
    "memory": (lib.HANDLE_MEMORY, cl.INVALID_MEM_OBJECT),
    "sampler": (lib.HANDLE_SAMPLER, cl.INVALID_SAMPLER),
    "program": (lib.HANDLE_PROGRAM, cl.INVALID_PROGRAM),
    "kernel": (lib.HANDLE_KERNEL, cl.INVALID_KERNEL),
    "event": (lib.HANDLE_EVENT, cl.INVALID_EVENT),
    "command buffer": (lib.HANDLE_COMMAND_BUFFER, cl.INVALID_COMMAND_BUFFER_KHR),
    "mutable command": (lib.HANDLE_MUTABLE_COMMAND, cl.INVALID_MUTABLE_COMMAND_KHR),
}
_objects: dict[int, ref[Resource]] = {}


def find(handle: int, expected: type[T]) -> T | None:
    """The object behind a handle, if it is alive and of that class."""
    if expected is Event:
        command = lib.handle_native(handle, lib.HANDLE_EVENT)
        found: Any = command and Event(ffi.cast("struct command *", command), handle)
    else:
        reference = _objects.get(handle)
        found = reference and reference()
    return found if isinstance(found, expected) else None


def look_up(handle: int, expected: type[T], name: str, code: int = 0) -> T:
    """Like `find`, but raises `code`, or else the usual error for that class."""
    found = find(handle, expected)
    if found is None:
        what = expected.kind if "queue" in expected.kind else expected.__name__.lower()
        problem = f"({handle:#x}) is not a live {what}" if handle else "is NULL"
        if expected.kind == "queue" and lib.handle_native(handle, lib.HANDLE_DEVICE_QUEUE):
            problem = "is a queue on the device, which only kernels can use"
        raise CLError(code or _KINDS[expected.kind][1], f"{name} {problem}")
    return found


def look_up_all(handles: Any, count: int, expected: type[T], name: str, code: int = 0) -> list[T]:
    return [look_up(handles[index], expected, f"{name}[{index}]", code) for index in range(count)]


def context_of(value: object) -> Context | None:
    return value if isinstance(value, Context) else getattr(value, "context", None)


def context_behind(handle: int) -> Context | None:
    """The context of a handle of any kind, live or released, if the application still has it."""
    context = pinned_resource(lib.handle_context(handle))
    return context if isinstance(context, Context) else None


def publish(resource: Resource) -> int:
    """Gives the application a reference to `resource`, and returns its handle."""
    if not resource.handle:
        context = context_of(resource)
        kind, identity = _KINDS[resource.kind][0], context.identity if context else 0
        handle = allocated(lib.handle_create(kind, resource.native, identity))
        _objects[handle] = ref(resource, lambda _: _destroy(handle))
        resource.handle = handle
    retain(resource)
    return resource.handle


def _destroy(handle: int) -> None:
    del _objects[handle]
    lib.handle_destroy(handle)


def retain(resource: Resource) -> None:
    if lib.handle_retain(resource.handle) == 0:
        resource.pin()


def release(resource: Resource) -> None:
    before = lib.handle_release(resource.handle)
    require(before, _KINDS[resource.kind][1], f"the {resource.kind} was released already")
    if before == 1:
        resource.unpin()


def reference_count(resource: Resource | Event) -> int:
    """The application's references; or 1 if only other objects keep it alive."""
    return int(lib.handle_references(resource.handle)) or 1
