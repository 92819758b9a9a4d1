"""Builds commands. Each keeps the resources in `uses` alive until it ends.

A command that is built must be enqueued: do all checks first. A place is (address, row pitch,
slice pitch), and an extent is (bytes in a row, rows, slices).
"""

from __future__ import annotations

from lanecl.hints import Any, Callable, Sequence
from lanecl.runtime import cl
from lanecl.runtime.devices.device import Command, Triple
from lanecl.runtime.errors import allocated
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.objects.resource import Resource, address_of
from lanecl.runtime.service import Service


class KeepAlive(Resource):
    """Lets a command keep any Python objects alive."""

    def __init__(self, *contents: object) -> None:
        super().__init__()
        self.contents = contents


def using(command: Command, uses: Sequence[Resource]) -> Command:
    allocated(command)
    for resource in uses:
        resource.pin()
        lib.command_use(command, resource.counter)
    return command


def nothing(uses: Sequence[Resource] = (), flags: int = 0) -> Command:
    command = using(lib.command_create_empty(len(uses)), uses)
    if flags:
        lib.command_add_flags(command, flags)
    return command


def copy(target: Triple, source: Triple, extent: Triple, uses: Sequence[Resource]) -> Command:
    return using(lib.command_create_copy([target], [source], [extent], len(uses)), uses)


def fill(target: Triple, extent: Triple, pattern: bytes, uses: Sequence[Resource]) -> Command:
    """The pattern's length is a power of two, at most 128."""
    command = lib.command_create_fill([target], [extent], pattern, len(pattern), len(uses))
    return using(command, uses)


def call(function: Any, arguments: Sequence[int], uses: Sequence[Resource]) -> Command:
    words = ffi.new("uintptr_t[4]", arguments)
    return using(lib.command_create_call(address_of(function), words, len(uses)), uses)


def run_now(command: Command) -> None:
    """Runs a copy or a fill outside any queue, on all cores, as for an object's first contents."""
    lib.command_run_now(command)


_epilogues: dict[int, list[tuple[Callable[[], object], bool]]] = {}


def add_epilogue(command: Command, epilogue: Callable[[], object], always: bool = False) -> None:
    """Calls `epilogue` after the command has run, and before its event completes.

    With `always`, also if it has failed, perhaps halfway. All epilogues share a thread, so one must
    not wait for the application.
    """
    _EPILOGUES.start()
    if not lib.command_add_flags(command, lib.COMMAND_HAS_EPILOGUE) & lib.COMMAND_HAS_EPILOGUE:
        _epilogues[address_of(command)] = []  # A refused command may have had this address.
    _epilogues[address_of(command)].append((epilogue, always))


def _run_epilogue(address: int) -> None:
    command = ffi.cast("struct command *", address)
    epilogues = _epilogues.pop(address)
    status = cl.OUT_OF_RESOURCES
    try:
        for epilogue, always in epilogues:
            if always or lib.command_has_run(command):
                epilogue()
        status = cl.COMPLETE
    finally:
        lib.command_conclude(command, status)


_EPILOGUES = Service(lib.CHANNEL_EPILOGUES, _run_epilogue)
