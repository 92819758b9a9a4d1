"""Atomic instructions and barriers."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.grammar import GENERIC, GROUP_SCOPES
from lanecl.compiler.frontend.spirv.values import BOOL, INT, VOID, Type, Value, pointer, splat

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
    value = body.value(id, INT)
    return int(value.text) if value.text.isdigit() else -1


def _ordering(body: Body, op: Instruction, type: Type) -> str:
    require(type.kind in ("int", "float"), f"{type.text} cannot be atomic")
    order = "seq_cst" if _semantics(body, op[2]) & ORDER_BITS else "monotonic"
    return f"{order}, align {type.size}"


def _address(body: Body, op: Instruction, type: Type) -> Value:
    address = body.value(op[0])
    require(address.type.pointee.text == type.text, f"its pointer is not to {type.text}")
    return address


def _update(body: Body, op: Instruction, operation: str, value: Value) -> Value:
    address, ordering = _address(body, op, value.type), _ordering(body, op, value.type)
    return body.emit(value.type, f"atomicrmw {operation} {address}, {value} {ordering}")


@translates("AtomicLoad")
def load(body: Body, op: Instruction) -> Value:
    type = body.type
    address, ordering = _address(body, op, type), _ordering(body, op, type)
    return body.emit(type, f"load atomic {type.text}, {address} {ordering}")


@translates("AtomicStore AtomicFlagClear")
def store(body: Body, op: Instruction) -> None:
    value = body.value(op[3]) if op.name == "AtomicStore" else int32(0)
    address, ordering = _address(body, op, value.type), _ordering(body, op, value.type)
    body.write(f"store atomic {value}, {address} {ordering}")


@translates(*UPDATES)
def update(body: Body, op: Instruction) -> Value:
    return _update(body, op, UPDATES[op.name], body.value(op[3], body.type))


@translates(*STEPS)
def step(body: Body, op: Instruction) -> Value:
    return _update(body, op, STEPS[op.name], splat(body.type.of("int"), 1))


@translates("AtomicFlagTestAndSet")
def test_and_set(body: Body, op: Instruction) -> Value:
    return body.is_set(_update(body, op, "xchg", int32(1)))


@translates(*FLOAT_UPDATES)
def update_float(body: Body, op: Instruction) -> Value:
    type = body.type.of("float")
    address = body.cast("addrspacecast", _address(body, op, type), pointer(GENERIC, type))
    order = int32(SEQUENTIAL if _semantics(body, op[2]) & ORDER_BITS else RELAXED)
    arguments = address, body.value(op[3], type), order, int32(DEVICE_SCOPE)
    name = f"atomic_fetch_{FLOAT_UPDATES[op.name]}_explicit"
    return body.builtin(name, type, *arguments, signature="asop")


@translates("AtomicCompareExchange AtomicCompareExchangeWeak")
def compare_exchange(body: Body, op: Instruction) -> Value:
    type = body.type.of("int")
    operands = f"{_address(body, op, type)}, {body.value(op[5], type)}, {body.value(op[4], type)}"
    ordering = _ordering(body, op, type)
    outcome = Type("struct", f"{{ {type.text}, {BOOL.text} }}")
    pair = body.emit(outcome, f"cmpxchg {operands} {ordering.partition(',')[0]} {ordering}")
    return body.emit(type, f"extractvalue {pair}, 0")


def _fence_flags(semantics: int) -> Value:
    return int32(sum(flag for bit, flag in FENCE_FLAGS.items() if semantics & bit))


@translates("ControlBarrier")
def barrier(body: Body, op: Instruction) -> None:
    group = choose(GROUP_SCOPES, body.value(op[0]).number, "execution scope")
    scope = body.value(op[1]).text
    if not scope.isdigit() or int(scope) < min(GROUP_SCOPES):  # it orders for other groups too
        _fence(body, _semantics(body, op[2]))
    body.builtin(f"{group}_barrier", VOID, _fence_flags(_semantics(body, op[2])), signature="u")


@translates("MemoryBarrier")
def fence(body: Body, op: Instruction) -> None:
    _fence(body, _semantics(body, op[1]))


def _fence(body: Body, semantics: int) -> None:
    if semantics & ORDER_BITS or semantics & sum(FENCE_FLAGS):
        arguments = _fence_flags(semantics), int32(SEQUENTIAL), int32(DEVICE_SCOPE)
        body.builtin("atomic_work_item_fence", VOID, *arguments, signature="uop")
