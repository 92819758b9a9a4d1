"""Variables, built-in variables, addresses, loads and stores."""

from __future__ import annotations

from lanecl.compiler.frontend.spirv.binary import Instruction, choose, require
from lanecl.compiler.frontend.spirv.body import Body, int32, translates
from lanecl.compiler.frontend.spirv.grammar import PRIVATE, Decoration
from lanecl.compiler.frontend.spirv.module import checked_alignment
from lanecl.compiler.frontend.spirv.values import (
    BOOL,
    INT,
    LONG,
    VOID,
    Type,
    Value,
    pointer,
    splat,
    vector,
)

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
    29: ("get_local_linear_id", LONG),
    30: ("get_work_dim", INT),
    34: ("get_global_linear_id", LONG),
    36: ("get_sub_group_size", INT),
    37: ("get_max_sub_group_size", INT),
    38: ("get_num_sub_groups", INT),
    39: ("get_enqueued_num_sub_groups", INT),
    40: ("get_sub_group_id", INT),
    41: ("get_sub_group_local_id", INT),
    **{
        4416 + index: (f"get_sub_group_{relation}_mask", vector(INT, 4))
        for index, relation in enumerate(("eq", "ge", "gt", "le", "lt"))
    },
}


@translates("Variable")
def variable(body: Body, op: Instruction) -> Value:
    """A built-in variable becomes a private copy, which LLVM takes apart again."""
    contents, built_in = body.type.pointee, body.module.decoration(op.result, Decoration.BUILT_IN)
    require(built_in or body.type.space == PRIVATE, "its storage class must be Function")
    require(contents.size or contents.kind == "struct", f"{contents.text} has no values")
    alignment = body.module.alignment(op.result, contents)
    address = Value(pointer(PRIVATE, contents), body.local_name(op.result))
    body.entry.append((f"{address.text} = alloca {contents.text}, align {alignment}", op))
    if built_in is not None:
        value = body.resize(_built_in(body, built_in), contents)
        body.write(f"store {value}, {address}, align {alignment}")
    elif len(op.operands) > 1:
        body.write(f"store {body.value(op[1], contents)}, {address}, align {alignment}")
    return body.cast("addrspacecast", address, body.type)


def _built_in(body: Body, number: int) -> Value:
    if number in PER_DIMENSION:
        name = PER_DIMENSION[number]
        return body.gather([body.builtin(name, LONG, int32(n), signature="u") for n in range(3)])
    return body.builtin(*choose(BUILT_INS, number, "built-in"))


def _access(body: Body, op: Instruction, start: int, type: Type) -> tuple[bool, int, int]:
    """Reads memory operands: whether it is volatile, its alignment, and where they end."""
    flags = op[start] if start < len(op.operands) else 0
    for bit, name in REFUSED_OPERANDS.items():
        require(not flags & bit, f"memory operand {name} is not supported")
    unknown = flags & ~(VOLATILE | ALIGNED | NONTEMPORAL | ALIAS_SCOPES)
    require(not unknown, f"memory operands {unknown:#x} are unknown")
    end = start + 1 + (flags & (ALIGNED | ALIAS_SCOPES)).bit_count()
    if flags & ALIGNED:
        return bool(flags & VOLATILE), checked_alignment(op[start + 1]), end
    return bool(flags & VOLATILE), 1 if body.module.has_packed_types else type.alignment, end


@translates("Load")
def load(body: Body, op: Instruction) -> Value:
    address, type = body.value(op[0]), body.module.stored_type(op.type)
    require(address.type.pointee.text == type.text, f"its pointer is not to {type.text}")
    is_volatile, alignment, _ = _access(body, op, 1, type)
    is_volatile |= body.module.decorated(op[0], Decoration.VOLATILE)
    keyword = "load volatile" if is_volatile else "load"
    return body.emit(type, f"{keyword} {type.text}, {address}, align {alignment}")


@translates("Store")
def store(body: Body, op: Instruction) -> None:
    address = body.value(op[0])
    value = body.value(op[1], address.type.pointee)
    is_volatile, alignment, _ = _access(body, op, 2, value.type)
    is_volatile |= body.module.decorated(op[0], Decoration.VOLATILE)
    keyword = "store volatile" if is_volatile else "store"
    body.write(f"{keyword} {value}, {address}, align {alignment}")


@translates("CopyMemory CopyMemorySized")
def copy_memory(body: Body, op: Instruction) -> None:
    target, source = body.value(op[0]), body.value(op[1])
    if op.name == "CopyMemory":
        size, start = splat(LONG, target.type.pointee.size), 2
    else:
        size, start = body.resize(body.value(op[2]), LONG), 3
    is_volatile, _, end = _access(body, op, start, target.type.pointee)
    is_volatile |= _access(body, op, end, source.type.pointee)[0]
    is_volatile |= any(body.module.decorated(id, Decoration.VOLATILE) for id in op.operands[:2])
    name = f"llvm.memcpy.p{target.type.space}.p{source.type.space}.i64"
    body.call(name, VOID, target, source, size, Value(BOOL, str(is_volatile).lower()))


@translates("AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain")
def access_chain(body: Body, op: Instruction) -> Value:
    base, indices = body.value(op[0]), [body.value(id) for id in op.operands[1:]]
    if "Ptr" not in op.name:
        indices.insert(0, splat(LONG, 0))
    require(indices and all(index.type.kind == "int" for index in indices), "it needs indices")
    outer = type = base.type.pointee
    for position, index in enumerate(indices[1:], 1):
        if type.kind == "struct":
            indices[position] = int32(index.number)
        type = type.member(index.number if type.kind == "struct" else 0)
    if all(index.text == "0" for index in indices):
        return base
    require(outer.size or outer.kind == "struct", f"{outer.text} has no size")
    keyword = "getelementptr inbounds" if op.name.startswith("InBounds") else "getelementptr"
    return body.emit(base.type, f"{keyword} {outer.text}, {base}, {', '.join(map(str, indices))}")


@translates("PtrDiff")
def pointer_difference(body: Body, op: Instruction) -> Value:
    first = body.value(op[0])
    size = splat(LONG, first.type.pointee.size or 1)
    ends = [body.cast("ptrtoint", end, LONG) for end in (first, body.value(op[1], first.type))]
    return body.resize(body.binary("sdiv", body.binary("sub", *ends), size), body.type, True)


@translates("SizeOf")
def size_of(body: Body, op: Instruction) -> Value:
    return splat(body.type.of("int"), body.value(op[0]).type.pointee.size)


@translates("LifetimeStart LifetimeStop AssumeTrueKHR SelectionMerge LoopMerge LoopControlINTEL")
def hint(body: Body, op: Instruction) -> None:
    """These allow optimisations, and need no code."""
