"""Reads constants, with their specialisations, and program-scope variables."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import llvmlite.binding as llvm

from lanecl.compiler.frontend.spirv.binary import (
    Instruction,
    SpirvError,
    choose,
    read_string,
    require,
)
from lanecl.compiler.frontend.spirv.body import HANDLERS, Body
from lanecl.compiler.frontend.spirv.grammar import OPCODES, Decoration, Linkage
from lanecl.compiler.frontend.spirv.index import parts_of
from lanecl.compiler.frontend.spirv.kinds import expect, stored
from lanecl.compiler.frontend.spirv.translation import LINKAGES, Translation
from lanecl.compiler.frontend.variables import HOST_ACCESS
from lanecl.compiler.ir import types, values
from lanecl.compiler.ir.metadata import Metadata, Node
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import CONSTANT, GLOBAL, I1, LOCAL, Type
from lanecl.compiler.ir.values import Constant, Function, Global, Value, constant, made_by, zero

ADDRESS_OPERATIONS = ("getelementptr", "addrspacecast", "ptrtoint", "inttoptr")
HOST_ACCESSES = {
    Decoration.HOST_ACCESS: dict(enumerate(("", "read", "write", "read write"))),
    Decoration.OLD_HOST_ACCESS: dict(enumerate(("read", "write", "read write", ""))),
}
FOLD = "__lanecl_fold"
MEMBER_WEIGHT, HEAVIEST_ADDRESS = 16, 2048


def declare_value(whole: Translation, op: Instruction) -> None:
    type = stored(whole.type(op.type))
    if op.name == "ConstantSampler" or whole.index.decorated(op.result, Decoration.BUILT_IN):
        whole.deferred[op.result] = op
        return
    if op.name != "Variable" and not whole.deferred.keys().isdisjoint(parts_of(op)):
        whole.deferred[op.result] = _as_code(op)
        return
    if op.name.endswith(("Composite", "Op")):
        inner = (MEMBER_WEIGHT * (1 + type.depth) + whole.weights.get(id, 0) for id in op.operands)
        whole.weights[op.result] = sum(inner)
    if (value := _value(whole, op, type)) is None:
        whole.deferred[op.result] = _as_code(op)
        return
    whole.values[op.result] = value
    if values.number_of(value) is not None:
        whole.weights.pop(op.result, None)


def _as_code(op: Instruction) -> Instruction:
    """The instruction with which a function would compute the constant."""
    if op.name.endswith("Composite"):
        return replace(op, name="CompositeConstruct")
    name = choose(OPCODES, op[0], "opcode")
    require(name in HANDLERS, f"Op{name.rstrip('!=')} cannot make a constant")
    return replace(op, name=name, operands=op.operands[1:])


def _value(whole: Translation, op: Instruction, type: Type) -> Value | None:
    match op.name.removeprefix("Spec"):
        case "ConstantTrue" | "ConstantFalse":
            require(type is I1, "its type must be bool")
            given = _specialisation(whole, op, 1)
            return constant(I1, int(op.name.endswith("True") if given is None else given != 0))
        case "Constant":
            require(type.kind in ("int", "float"), "its type must be a number")
            bits = _specialisation(whole, op, type.stored_bytes)
            if bits is None:
                bits = sum(op[n] << 32 * n for n in range(-(-type.bits // 32)))
            return constant(type, bits) if type.kind == "int" else _real(type, bits)
        case "ConstantComposite":
            parts = tuple(map(whole.constant, op.operands))
            require(type.composite and len(parts) == type.count, f"{type} has {type.count} members")
            for index, part in enumerate(parts):
                require(part.type is type.member(index), f"member {index} has the wrong type")
            return constant(type, parts)
        case "ConstantNull" | "Undef":
            return zero(type)
        case "ConstantOp":
            return _folded(whole, op, type)
        case "Variable":
            return _define_variable(whole, op, expect(type, "pointer").space)
    raise SpirvError("it is not supported outside a function")


def _specialisation(whole: Translation, op: Instruction, size: int) -> int | None:
    spec_id = whole.index.decoration(op.result, Decoration.SPEC_ID)
    if spec_id is None or spec_id not in whole.spec_constants or not op.name.startswith("Spec"):
        return None
    given = whole.spec_constants[spec_id]
    require(len(given) == size, f"specialisation constant {spec_id} takes {size} bytes")
    return int.from_bytes(given, "little")


@cache
def _real(type: Type, bits: int) -> Value:
    """Cast from its bits, since a conversion would quiet a NaN."""
    pattern = constant(types.integer(type.bits), bits)
    return values.expression(values.Instruction("bitcast", type, [pattern]))


def _folded(whole: Translation, op: Instruction, type: Type) -> Value | None:
    """Has LLVM compute the operation. None if that needs a built-in or a variable's address."""
    body = Body(whole, Function(FOLD, [], type))
    body.translate(code := _as_code(op))
    result = body.value(op.result)
    if not body.block.body:
        return result
    if len(body.block.body) == 1 and (address := made_by(result, *ADDRESS_OPERATIONS)):
        require(whole.weights[op.result] < HEAVIEST_ADDRESS, "its address is nested too deeply")
        return values.expression(address)
    body.leave(result)
    whole.module.add(body.function)
    alone = whole.module.subset([FOLD])
    del whole.module[FOLD]
    if alone.references(FOLD):
        return None
    simplified = _simplified(alone).parse(FOLD).blocks[0].end.operands[0]
    require(isinstance(simplified, Constant), f"Op{code.name} of these operands is not a constant")
    return zero(type) if values.is_undefined(simplified) else simplified


def _simplified(module: Module) -> Module:
    try:
        parsed = llvm.parse_assembly(module.text(), llvm.create_context())
        parsed.verify()
    except RuntimeError as error:
        raise SpirvError("its operands do not make a constant") from error
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    with llvm.create_new_module_pass_manager() as passes:
        passes.add_instruction_combine_pass()
        passes.run(parsed, builder)
    return Module(str(parsed))


def _define_variable(whole: Translation, op: Instruction, space: int) -> Value:
    require(space in (GLOBAL, CONSTANT, LOCAL), "its storage class does not suit program scope")
    contents, (name, linkage) = whole.pointee(op.type), whole.linkage(op.result)
    initial = whole.constant(op[1]) if len(op.operands) > 1 else zero(contents)
    require(initial.type is contents, "its initialiser has the wrong type")
    made = Global(name, contents, initial, space, "constant" if space == CONSTANT else "global")
    made.linkage = "internal" if linkage is None else LINKAGES[linkage]
    made.align = whole.alignment(op.result, contents)
    if linkage is Linkage.IMPORT:
        made.initialiser = None
    elif space == LOCAL:
        is_undefined = len(op.operands) < 2 or whole.index.declarations[op[1]].name == "Undef"
        made.linkage = "internal"
        made.initialiser = values.undefined(contents) if is_undefined else initial
    elif space == GLOBAL:
        made.metadata = _host_access(whole, op.result, [name] * (linkage is not None))
    whole.add(made)
    return made.address


def _host_access(whole: Translation, id: int, names: list[str]) -> Metadata:
    access = "read write"
    for decoration, accesses in HOST_ACCESSES.items():
        if words := whole.index.decorations(id).get(decoration):
            access = choose(accesses, words[0], "host access")
            names = [*names, read_string(words[1:])[0]]
    return {HOST_ACCESS: Node("", access, *names)} if names else {}
