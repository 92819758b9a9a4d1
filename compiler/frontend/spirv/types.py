"""Reads type declarations. The IR lays them out as OpenCL C does."""

from __future__ import annotations

from lanecl import settings
from lanecl.compiler.frontend.spirv import kinds
from lanecl.compiler.frontend.spirv.binary import (
    Instruction,
    SpirvError,
    choose,
    read_string,
    require,
)
from lanecl.compiler.frontend.spirv.grammar import ADDRESS_SPACES, Decoration
from lanecl.compiler.frontend.spirv.kinds import expect, stored, unsigned
from lanecl.compiler.frontend.spirv.translation import Translation
from lanecl.compiler.ir import types
from lanecl.compiler.ir.types import I1, VOID, Type
from lanecl.compiler.ir.values import Signature

PLAIN_TYPES = {
    "TypeVoid": VOID,
    "TypeBool": I1,
    "TypeSampler": kinds.SAMPLER,
    "TypeReserveId": kinds.RESERVATION,
    "TypeEvent": kinds.EVENT,
    "TypeQueue": kinds.QUEUE,
    "TypeDeviceEvent": kinds.DEVICE_EVENT,
}


def pointer_in(storage_class: int) -> Type:
    return types.pointer(choose(ADDRESS_SPACES, storage_class, "storage class"))


def declare_type(whole: Translation, op: Instruction) -> None:
    if op.name == "TypeFunction":
        parameters = tuple(stored(whole.type(id)) for id in op.operands[1:])
        whole.signatures[op.result] = Signature(whole.type(op[0]), parameters)
        return
    type = _read_type(whole, op)
    # LLVM walks types by recursion, and counts their bits in 64.
    depth = settings.TYPE_DEPTH
    require(type.depth <= depth, f"types nest more than {depth} deep")
    require(type.size <= settings.SPIRV_TYPE_BYTES, f"a type of {type.size} bytes is too large")
    declared = whole.types.setdefault(op.result, type)
    require(declared is type, "it differs from its forward declaration")


def _read_type(whole: Translation, op: Instruction) -> Type:
    match op.name:
        case name if name in PLAIN_TYPES:
            return PLAIN_TYPES[name]
        case "TypeInt":
            require(1 < op[0] <= 128, f"width {op[0]} is not supported")
            return types.integer(op[0])
        case "TypeFloat":
            require(len(op.operands) == 1, "only IEEE 754 encodings are supported")
            return choose(types.FLOATS, op[0], "width")
        case "TypeVector":
            element = whole.type(op[0])
            require(element in (I1, *kinds.INTEGERS, *kinds.REALS), "its element must be a scalar")
            require(op[1] in (2, 3, 4, 8, 16), f"a vector cannot have {op[1]} elements")
            return types.vector(element, op[1])
        case "TypeArray":
            count = unsigned(whole.constant(op[1]))
            require(count, "its length must be at least 1")
            return types.array(stored(whole.type(op[0])), count)
        case "TypeStruct":
            members = tuple(stored(whole.type(id)) for id in op.operands)
            whole.spend(sum(16 * member.depth for member in members))
            is_packed = whole.index.decorated(op.result, Decoration.PACKED)
            whole.module.define_type(type := types.struct(members, is_packed, f"s.{op.result}"))
            return type
        case "TypeOpaque":
            return types.opaque(read_string(op.operands)[0].removeprefix("spirv."))
        case "TypePointer":
            whole.pointees[op.result] = op[1]
            return pointer_in(op[0])
        case "TypeImage":
            layout, access = (op[1], int(op[2] == 1), *op.operands[3:5]), op.operands[7:8] or [0]
            type = types.opaque("spirv.Image", VOID, *layout, 0, 0, *access)
            require(type in kinds.IMAGES, "this kind of image is not supported")
            return type
        case "TypePipe":
            return choose(dict(enumerate(kinds.PIPES)), op[0], "access qualifier")
        case "TypeSampledImage":
            return kinds.SAMPLED_IMAGES[expect(whole.type(op[0]), "image")]
    raise SpirvError("this type is not supported")
