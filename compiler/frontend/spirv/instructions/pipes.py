"""Pipe instructions, as calls of the functions that clang would call."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import GROUP_SCOPES
from lanecl.compiler.frontend.spirv.kinds import PIPES, RESERVATION, unsigned
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import GENERIC, I1, I32, VOID
from lanecl.compiler.ir.values import Value


def _pipe(body: Body, op: Instruction, id: int) -> tuple[str, Value]:
    verb, pipe = "read" if "Read" in op.name else "write", body.operand(id, "pipe")
    require(PIPES[pipe.type] == f"{verb}_only", f"its pipe is {PIPES[pipe.type]}")
    return verb, pipe


def _layout(body: Body, op: Instruction, start: int) -> list[Value]:
    """A packet's size and alignment."""
    return [body.integer(op[index], I32) for index in (start, start + 1)]


@translates("ReadPipe WritePipe ReservedReadPipe ReservedWritePipe")
def transfer(body: Body, op: Instruction) -> Value:
    verb, pipe = _pipe(body, op, op[0])
    arguments = [pipe]
    if op.name.startswith("Reserved"):
        arguments += body.value(op[1], RESERVATION), body.integer(op[2], I32)
    packet = body.operand(op[len(arguments)], "pointer")
    arguments.append(body.cast("addrspacecast", packet, types.pointer(GENERIC)))
    name = f"__{verb}_pipe_{len(arguments)}"
    return body.external(name, I32, *arguments, *_layout(body, op, len(arguments)))


@translates(
    "ReserveReadPipePackets ReserveWritePipePackets CommitReadPipe CommitWritePipe",
    "GroupReserveReadPipePackets GroupReserveWritePipePackets",
    "GroupCommitReadPipe GroupCommitWritePipe",
)
def reserve_or_commit(body: Body, op: Instruction) -> Value:
    first, prefix = int(op.name.startswith("Group")), "__"
    if first:
        prefix += choose(GROUP_SCOPES, unsigned(body.value(op[0])), "execution scope") + "_"
    (verb, pipe), layout = _pipe(body, op, op[first]), _layout(body, op, first + 2)
    if "Commit" in op.name:
        reservation = body.value(op[first + 1], RESERVATION)
        return body.external(f"{prefix}commit_{verb}_pipe", VOID, pipe, reservation, *layout)
    count = body.integer(op[first + 1], I32)
    return body.external(f"{prefix}reserve_{verb}_pipe", RESERVATION, pipe, count, *layout)


@translates("IsValidReserveId")
def is_valid(body: Body, op: Instruction) -> Value:
    reservation = body.value(op[0], RESERVATION)
    return body.external("_Z19is_valid_reserve_id13ocl_reserveid", I1, reservation)


@translates("GetNumPipePackets GetMaxPipePackets")
def query(body: Body, op: Instruction) -> Value:
    pipe = body.operand(op[0], "pipe")
    name = f"__get_pipe_{op.name[3:6].lower()}_packets_{PIPES[pipe.type][0]}o"
    return body.external(name, I32, pipe, *_layout(body, op, 1))
