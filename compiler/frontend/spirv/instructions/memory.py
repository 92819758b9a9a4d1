"""Variables, built-in variables, addresses, loads and stores."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.grammar import Decoration
from lanecl.compiler.frontend.spirv.kinds import expect, member, unsigned
from lanecl.compiler.frontend.spirv.translation import checked_alignment
from lanecl.compiler.ir import types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I1, I32, I64, PRIVATE, VOID
from lanecl.compiler.ir.values import Access, Callee, Value, constant, number_of, zero

VOLATILE, ALIGNED, NONTEMPORAL, ALIAS_SCOPES = 1, 2, 4, 0x30000
REFUSED_OPERANDS = {8: "MakePointerAvailable", 16: "MakePointerVisible", 32: "NonPrivatePointer"}
PER_DIMENSION = {
    24: "get_num_groups",
    25: "get_local_size",
    26: "get_group_id",
    27: "get_local_id",
    28: "get_global_id",
    31: "get_global_size",
    32: "get_enqueued_local_size",
    33: "get_global_offset",
}
BUILT_INS = {
    29: ("get_local_linear_id", I64),
    30: ("get_work_dim", I32),
    34: ("get_global_linear_id", I64),
    36: ("get_sub_group_size", I32),
    37: ("get_max_sub_group_size", I32),
    38: ("get_num_sub_groups", I32),
    39: ("get_enqueued_num_sub_groups", I32),
    40: ("get_sub_group_id", I32),
    41: ("get_sub_group_local_id", I32),
    **{
        4416 + index: (f"get_sub_group_{relation}_mask", types.vector(I32, 4))
        for index, relation in enumerate(("eq", "ge", "gt", "le", "lt"))
    },
}


@translates("Variable")
def variable(body: Body, op: Instruction) -> Value:
    """A built-in variable becomes a private copy, which LLVM takes apart again."""
    contents = body.whole.pointee(op.type)
    built_in = body.index.decoration(op.result, Decoration.BUILT_IN)
    require(built_in or body.type.space == PRIVATE, "its storage class must be Function")
    alignment = body.whole.alignment(op.result, contents)
    address = Builder(body.function, body.function.blocks[0]).allocate(contents, alignment)
    if built_in is not None:
        value = body.resize(_built_in(body, built_in), expect(contents, "int").element)
        require(value.type is contents, f"the built-in is not of type {contents}")
        body.store(value, address, alignment)
    elif len(op.operands) > 1:
        body.store(body.value(op[1], contents), address, alignment)
    return body.cast("addrspacecast", address, body.type)


def _built_in(body: Body, number: int) -> Value:
    if number in PER_DIMENSION:
        name = PER_DIMENSION[number]
        return body.gather([body.builtin(name, I64, int32(n), signature="u") for n in range(3)])
    return body.builtin(*choose(BUILT_INS, number, "built-in"))


def _access(body: Body, op: Instruction, pointer: int, start: int) -> tuple[Access, int]:
    """Reads the memory operands at `start`, and says where they end."""
    flags = op[start] if start < len(op.operands) else 0
    for bit, name in REFUSED_OPERANDS.items():
        require(not flags & bit, f"memory operand {name} is not supported")
    unknown = flags & ~(VOLATILE | ALIGNED | NONTEMPORAL | ALIAS_SCOPES)
    require(not unknown, f"memory operands {unknown:#x} are unknown")
    if flags & ALIGNED:
        alignment = checked_alignment(op[start + 1])
    elif body.index.has_packed_types or op.name == "CopyMemorySized":
        alignment = 1
    else:
        alignment = body.pointee(pointer).alignment
    access = Access(alignment, volatile=bool(flags & VOLATILE) or body.is_volatile(pointer))
    return access, start + 1 + (flags & (ALIGNED | ALIAS_SCOPES)).bit_count()


@translates("Load")
def load(body: Body, op: Instruction) -> Value:
    type = body.pointee(op[0])
    return body.emit("load", type, [body.value(op[0])], _access(body, op, op[0], 1)[0])


@translates("Store")
def store(body: Body, op: Instruction) -> None:
    operands = body.value(op[1], body.pointee(op[0])), body.value(op[0])
    body.emit("store", VOID, operands, _access(body, op, op[0], 2)[0])


@translates("CopyMemory CopyMemorySized")
def copy_memory(body: Body, op: Instruction) -> None:
    target, source = body.operand(op[0], "pointer"), body.operand(op[1], "pointer")
    is_sized = op.name == "CopyMemorySized"
    size = body.integer(op[2], I64) if is_sized else constant(I64, body.pointee(op[0]).size)
    written, end = _access(body, op, op[0], 2 + is_sized)
    is_volatile = constant(I1, int(written.volatile or _access(body, op, op[1], end)[0].volatile))
    body.emit("call", VOID, (target, source, size, is_volatile), Callee("llvm.memcpy"))


@translates("AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain")
def access_chain(body: Body, op: Instruction) -> Value:
    base, indices = body.operand(op[0], "pointer"), [body.value(id) for id in op.operands[1:]]
    if "Ptr" not in op.name:
        indices.insert(0, zero(I64))
    require(indices and all(index.type.kind == "int" for index in indices), "it needs indices")
    if all(number_of(index) == 0 for index in indices):
        return base
    outer = type = body.pointee(op[0])
    for position, index in enumerate(indices[1:], 1):
        is_bits = type.kind == "vector" and type.element is I1
        require(not is_bits, "a pointer to an element of a vector of bools is not supported")
        if type.kind == "struct":
            indices[position] = int32(unsigned(index))
        type = member(type, unsigned(index) if type.kind == "struct" else 0)
    flags = "inbounds" if op.name.startswith("InBounds") else ""
    return body.pure("getelementptr", base.type, (base, *indices), outer, flags)


@translates("PtrDiff")
def pointer_difference(body: Body, op: Instruction) -> Value:
    size, first = body.pointee(op[0]).size or 1, body.value(op[0])
    difference = body.binary(
        "sub", body.to_bits(first), body.to_bits(body.value(op[1], first.type))
    )
    return body.resized(body.binary("sdiv", difference, size), signed=True)


@translates("SizeOf")
def size_of(body: Body, op: Instruction) -> Value:
    return constant(expect(body.type, "int"), body.pointee(op[0]).size)


@translates("LifetimeStart LifetimeStop AssumeTrueKHR SelectionMerge LoopMerge LoopControlINTEL")
def hint(body: Body, op: Instruction) -> None:
    """These allow optimisations, and need no code."""
