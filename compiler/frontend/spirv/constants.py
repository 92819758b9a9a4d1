"""Reads constants, with their specialisations, and program-scope variables."""

from __future__ import annotations

import re
import struct

import llvmlite.binding as llvm

from lanecl.compiler.frontend.spirv.binary import Instruction, SpirvError, choose, require
from lanecl.compiler.frontend.spirv.body import HANDLERS, Body
from lanecl.compiler.frontend.spirv.grammar import (
    CONSTANT,
    LOCAL,
    OPCODES,
    PRIVATE,
    Decoration,
    Linkage,
)
from lanecl.compiler.frontend.spirv.module import LINKAGES, Module
from lanecl.compiler.frontend.spirv.values import Type, Value, quoted, zero

BRACKETS = {"vector": "<{}>", "array": "[{}]", "struct": "{{ {} }}"}
ADDRESS_EXPRESSION = re.compile(
    r"%\S+ = (getelementptr(?: inbounds)?|addrspacecast|ptrtoint|inttoptr) (.*)"
)


def declare_value(module: Module, op: Instruction) -> None:
    type = module.stored_type(op.type)
    if op.name == "Undef":
        module.undefined.add(op.result)
    if op.name == "ConstantSampler" or module.decorated(op.result, Decoration.BUILT_IN):
        module.deferred[op.result] = op
    else:
        module.values[op.result] = Value(type, _value_text(module, op, type))


def _value_text(module: Module, op: Instruction, type: Type) -> str:
    match op.name.removeprefix("Spec"):
        case "ConstantTrue" | "ConstantFalse":
            require(type.kind == "bool", "its type must be bool")
            given = _specialisation(module, op, 1)
            return "true" if (op.name.endswith("True") if given is None else given) else "false"
        case "Constant":
            require(type.kind in ("int", "float"), "its type must be a number")
            bits = _specialisation(module, op, type.size)
            if bits is None:
                bits = (op[0] | op[1] << 32 if type.bits > 32 else op[0]) % (1 << type.bits)
            return str(bits) if type.kind == "int" else _float_text(bits, type)
        case "ConstantComposite":
            return _composite_text(module, op, type)
        case "ConstantNull" | "Undef":
            return zero(type).text
        case "ConstantOp":
            return _folded(module, op, type)
        case "Variable":
            return _define_variable(module, op, type)
    raise SpirvError("it is not supported outside a function")


def _specialisation(module: Module, op: Instruction, size: int) -> int | None:
    spec_id = module.decoration(op.result, Decoration.SPEC_ID)
    if spec_id is None or spec_id not in module.spec_constants or not op.name.startswith("Spec"):
        return None
    given = module.spec_constants[spec_id]
    require(len(given) == size, f"specialisation constant {spec_id} takes {size} bytes")
    return int.from_bytes(given, "little")


def _float_text(bits: int, type: Type) -> str:
    """LLVM spells a float as the double of the same value."""
    if type.bits == 16:
        return f"0xH{bits:04X}"
    if type.bits == 32 and bits >> 23 & 0xFF == 0xFF:  # a conversion would quiet a NaN
        bits = bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    elif type.bits == 32:
        (bits,) = struct.unpack("Q", struct.pack("d", *struct.unpack("f", struct.pack("I", bits))))
    return f"0x{bits:016X}"


def _composite_text(module: Module, op: Instruction, type: Type) -> str:
    require(type.kind in BRACKETS, "its type must be a composite")
    parts = [module.constant(id) for id in op.operands]
    count = len(type.members) if type.kind == "struct" else type.count
    require(len(parts) == count, f"{type.text} has {count} members")
    for index, part in enumerate(parts):
        require(part.type.text == type.member(index).text, f"member {index} has the wrong type")
    text = BRACKETS[type.kind].format(", ".join(map(str, parts)))
    is_packed = type.kind == "struct" and module.decorated(op.type, Decoration.PACKED)
    return f"<{text}>" if is_packed else text


def _folded(module: Module, op: Instruction, type: Type) -> str:
    """Translates the operation as a function would, and has LLVM compute it."""
    name = choose(OPCODES, op[0], "opcode")
    require(name in HANDLERS, f"Op{name.rstrip('!=')} cannot make a constant")
    body = Body(module, type)
    body.translate(Instruction(name, op.position, op.type, op.result, op.operands[1:]))
    result = body.value(op.result)
    lines = [line for line, _ in body.entry + body.lines]
    if not lines:
        return result.text
    if len(lines) == 1 and (address := ADDRESS_EXPRESSION.fullmatch(lines[0])):
        require(len(address[2]) < 4096, "its address is nested too deeply")
        return f"{address[1]} ({address[2]})"
    types = [line for line, _ in module.type_lines] if "%struct" in "".join(lines) else []
    text = "\n".join([*types, f"define {type.text} @fold() {{", *lines, f"ret {result}", "}"])
    module.spend(len(text))
    folded = re.search(rf"{{\n  ret {re.escape(type.text)} (.*)", _simplified(text))
    if not folded:
        raise SpirvError(f"Op{name} of these operands is not a constant")
    if re.fullmatch(r"-\d+", folded[1]):
        return str(int(folded[1]) % (1 << type.bits))
    return zero(type).text if folded[1] in ("poison", "undef") else folded[1]


def _simplified(text: str) -> str:
    try:
        function = llvm.parse_assembly(text, llvm.create_context())
        function.verify()
    except RuntimeError as error:
        raise SpirvError("its operands do not make a constant") from error
    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    with llvm.create_new_module_pass_manager() as passes:
        passes.add_instruction_combine_pass()
        passes.run(function, builder)
    return str(function)


def _define_variable(module: Module, op: Instruction, type: Type) -> str:
    contents = type.pointee
    require(type.space not in (PRIVATE, 4), "its storage class does not suit program scope")
    require(contents.size or contents.kind == "struct", f"{contents.text} has no values")
    name, linkage = module.linkage(op.result) or (module.private_name(op.result), None)
    prefix = "internal " if linkage is None else LINKAGES[linkage]
    if linkage is Linkage.IMPORT:
        prefix, initial = "external ", ""
    elif type.space == LOCAL:
        is_undefined = len(op.operands) < 2 or op[1] in module.undefined
        require(is_undefined, "an initialiser of a Workgroup variable is not supported")
        prefix, initial = "internal ", " undef"
    elif len(op.operands) > 1:
        value = module.constant(op[1])
        require(value.type.text == contents.text, "its initialiser has the wrong type")
        initial = f" {value.text}"
    else:
        initial = f" {zero(contents).text}"
    keyword = "constant" if type.space == CONSTANT else "global"
    symbol, alignment = f"@{quoted(name)}", module.alignment(op.result, contents)
    definition = f"{prefix}addrspace({type.space}) {keyword} {contents.text}{initial}"
    module.lines.append((f"{symbol} = {definition}, align {alignment}", op))
    return symbol
