"""Turns the records that a launch's printf calls left in its buffer into text.

The buffer is `uint32_t used, capacity; uint64_t dropped`, then `used` bytes of records. A record is
the format and a NUL, the arguments, and another NUL. An argument is `s`, its text and a NUL; or the
letter of its element type as `struct` spells it, its size in one byte, and its elements.
"""

from __future__ import annotations

import struct

from lanecl.hints import Callable
from lanecl.runtime.commands.create import add_epilogue
from lanecl.runtime.commands.printf_format import Value, parse_format
from lanecl.runtime.devices.device import Command, Device
from lanecl.runtime.ffi import ffi, lib
from lanecl.runtime.log import write_all
from lanecl.runtime.objects.resource import address_of
from lanecl.settings import PRINTF_BYTES

HEADER = struct.Struct("IIQ")
STANDARD_OUTPUT = 1


def attach(command: Command, device: Device, name: str, report: Callable[[str], None]) -> None:
    """Gives a launch of the kernel `name` a buffer, which goes to standard output at its end."""
    size = HEADER.size + PRINTF_BYTES
    storage = device.allocate_for_launch(size)
    HEADER.pack_into(ffi.buffer(storage, size), 0, 0, PRINTF_BYTES, 0)
    lib.command_launch(command).printf_buffer = address_of(storage)

    def flush() -> None:
        buffer = ffi.buffer(storage, size)
        used, _, dropped = HEADER.unpack_from(buffer)
        write_all(STANDARD_OUTPUT, render(buffer[HEADER.size : HEADER.size + used]))
        if dropped:
            report(
                f"{name}: {dropped} calls of printf printed nothing, because the launch filled the"
                f" printf buffer of {PRINTF_BYTES} bytes"
            )

    add_epilogue(command, flush, always=True)


def render(records: bytes) -> bytes:
    pieces = []
    formats = {}
    position = 0
    while position < len(records):
        text, position = _read_text(records, position)
        arguments, position = _read_arguments(records, position)
        if text not in formats:
            formats[text] = parse_format(text)
        remaining = iter(arguments)
        for part in formats[text]:
            pieces.append(part if isinstance(part, str) else part.apply(next(remaining, None)))
    return "".join(pieces).encode("latin-1")


def _read_text(records: bytes, start: int) -> tuple[str, int]:
    end = records.index(0, start)
    return records[start:end].decode("latin-1"), end + 1


def _read_arguments(records: bytes, position: int) -> tuple[list[Value], int]:
    arguments: list[Value] = []
    while records[position]:
        letter = chr(records[position])
        if letter == "s":
            text, position = _read_text(records, position + 1)
            arguments.append(text)
        else:
            start = position + 2
            position = start + records[position + 1]
            arguments.append([x for (x,) in struct.iter_unpack(letter, records[start:position])])
    return arguments, position + 1
