"""Atomic instructions and barriers."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.grammar import GROUP_SCOPES
from lanecl.compiler.frontend.spirv.kinds import expect, unsigned
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import GENERIC, I1, I32, VOID, Type
from lanecl.compiler.ir.values import Access, Value, constant, number_of

UPDATES = {
    "AtomicExchange": "xchg",
    "AtomicIAdd": "add",
    "AtomicISub": "sub",
    "AtomicSMin": "min",
    "AtomicUMin": "umin",
    "AtomicSMax": "max",
    "AtomicUMax": "umax",
    "AtomicAnd": "and",
    "AtomicOr": "or",
    "AtomicXor": "xor",
}
STEPS = {"AtomicIIncrement": "add", "AtomicIDecrement": "sub"}
FLOAT_UPDATES = {"AtomicFAddEXT": "add", "AtomicFMinEXT": "min", "AtomicFMaxEXT": "max"}
ORDER_BITS = 0x1E
FENCE_FLAGS = {0x100: 1, 0x200: 2, 0x800: 4}  # local, global and image memory
RELAXED, SEQUENTIAL, DEVICE_SCOPE = 0, 5, 2  # as OpenCL C numbers them


def _semantics(body: Body, id: int) -> int:
    """Semantics that are not constant may be any, so they get the strongest."""
    number = number_of(body.value(id, I32))
    return -1 if number is None else number


def _address(body: Body, op: Instruction, type: Type) -> Value:
    require(type.kind in ("int", "float"), f"{type} cannot be atomic")
    require(body.pointee(op[0]) is type, f"its pointer is not to {type}")
    return body.value(op[0])


def _access(body: Body, op: Instruction, type: Type, operation: str = "") -> Access:
    order = "seq_cst" if _semantics(body, op[2]) & ORDER_BITS else "monotonic"
    return Access(type.size, order, operation=operation)


def _update(body: Body, op: Instruction, operation: str, value: Value) -> Value:
    operands = _address(body, op, value.type), value
    return body.emit("atomicrmw", value.type, operands, _access(body, op, value.type, operation))


@translates("AtomicLoad")
def load(body: Body, op: Instruction) -> Value:
    type = body.type
    return body.emit("load", type, [_address(body, op, type)], _access(body, op, type))


@translates("AtomicStore AtomicFlagClear")
def store(body: Body, op: Instruction) -> None:
    type = (value := body.value(op[3]) if op.name == "AtomicStore" else int32(0)).type
    body.emit("store", VOID, (value, _address(body, op, type)), _access(body, op, type))


@translates(*UPDATES)
def update(body: Body, op: Instruction) -> Value:
    return _update(body, op, UPDATES[op.name], body.value(op[3], body.type))


@translates(*STEPS)
def step(body: Body, op: Instruction) -> Value:
    return _update(body, op, STEPS[op.name], constant(expect(body.type, "int"), 1))


@translates("AtomicFlagTestAndSet")
def test_and_set(body: Body, op: Instruction) -> Value:
    return body.is_set(_update(body, op, "xchg", int32(1)))


@translates(*FLOAT_UPDATES)
def update_float(body: Body, op: Instruction) -> Value:
    type = expect(body.type, "float")
    address = body.cast("addrspacecast", _address(body, op, type), types.pointer(GENERIC))
    order = int32(SEQUENTIAL if _semantics(body, op[2]) & ORDER_BITS else RELAXED)
    arguments = address, body.value(op[3], type), order, int32(DEVICE_SCOPE)
    name = f"atomic_fetch_{FLOAT_UPDATES[op.name]}_explicit"
    return body.builtin(name, type, *arguments, signature="asop", pointee=type)


@translates("AtomicCompareExchange AtomicCompareExchangeWeak")
def compare_exchange(body: Body, op: Instruction) -> Value:
    type = expect(body.type, "int")
    operands = _address(body, op, type), body.value(op[5], type), body.value(op[4], type)
    order = (access := _access(body, op, type)).ordering
    access = access._replace(ordering=f"{order} {order}")  # on success and on failure
    return body.member(body.emit("cmpxchg", types.struct((type, I1)), operands, access), 0)


def _fence_flags(semantics: int) -> Value:
    return int32(sum(flag for bit, flag in FENCE_FLAGS.items() if semantics & bit))


@translates("ControlBarrier")
def barrier(body: Body, op: Instruction) -> None:
    group = choose(GROUP_SCOPES, unsigned(body.value(op[0])), "execution scope")
    if (number_of(body.value(op[1])) or 0) < min(GROUP_SCOPES):  # it orders for other groups too
        _fence(body, _semantics(body, op[2]))
    body.builtin(f"{group}_barrier", VOID, _fence_flags(_semantics(body, op[2])), signature="u")


@translates("MemoryBarrier")
def fence(body: Body, op: Instruction) -> None:
    _fence(body, _semantics(body, op[1]))


def _fence(body: Body, semantics: int) -> None:
    if semantics & ORDER_BITS or semantics & sum(FENCE_FLAGS):
        arguments = _fence_flags(semantics), int32(SEQUENTIAL), int32(DEVICE_SCOPE)
        body.builtin("atomic_work_item_fence", VOID, *arguments, signature="uop")
