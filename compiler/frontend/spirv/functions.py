"""Translates functions: their signatures, calls and control flow."""

from __future__ import annotations

from collections import Counter, defaultdict

from lanecl.compiler.frontend.spirv.binary import Instruction, blamed_on, require
from lanecl.compiler.frontend.spirv.body import Body, translates
from lanecl.compiler.frontend.spirv.grammar import Attribute, Decoration, Linkage
from lanecl.compiler.frontend.spirv.locations import location, subprogram
from lanecl.compiler.frontend.spirv.module import LINKAGES, Function, Module, look_up
from lanecl.compiler.frontend.spirv.values import BOOL, Type, Value

TERMINATORS = ("Branch", "BranchConditional", "Switch", "Return", "ReturnValue", "Unreachable")
EXTENSIONS = {Attribute.ZERO_EXTEND: "zeroext", Attribute.SIGN_EXTEND: "signext"}
COPIES = {Attribute.BY_VALUE: "byval", Attribute.STRUCT_RETURN: "sret"}
UNROLLING = {1: "llvm.loop.unroll.enable", 2: "llvm.loop.unroll.disable"}
PARTIAL_COUNT = 0x100


def parameter_type(module: Module, parameter: Instruction) -> str:
    """A parameter's type with its attributes, as both the function and its callers write it."""
    type, attributes = module.stored_type(parameter.type), module.attributes[parameter.result]
    words = [type.text]
    if type.kind == "int":
        words += [word for attribute, word in EXTENSIONS.items() if attribute in attributes]
    elif type.kind == "pointer":
        if Attribute.NO_ALIAS in attributes or module.decorated(
            parameter.result, Decoration.RESTRICT
        ):
            words.append("noalias")
        for attribute, word in COPIES.items():
            if attribute in attributes:
                alignment = module.alignment(parameter.result, type.pointee)
                words.append(f"{word}({type.pointee.text}) align {alignment}")
    return " ".join(words)


def write_function(module: Module, function: Function) -> None:
    header = function.header
    signature = module.type(header[1]).of("function")
    returns = module.type(header.type)
    declared = [returns, *(module.type(parameter.type) for parameter in function.parameters)]
    matches = [type.text for type in declared] == [type.text for type in signature.members]
    require(matches, "its result and parameters do not match its type")
    body = Body(module, returns)
    parameters = []
    for parameter in function.parameters:
        name = body.local_name(parameter.result)
        body.values[parameter.result] = Value(module.type(parameter.type), name)
        parameters.append(f"{parameter_type(module, parameter)} {name}")
    text = (
        f"spir_func {returns.text} {function.symbol}({', '.join(parameters)}) convergent nounwind"
    )
    _, linkage = module.linkage(header.result) or ("", None)
    require((linkage is Linkage.IMPORT) != bool(function.blocks), "it needs a body or an import")
    require(not (function.blocks and function.symbol.startswith('@"llvm.')), "its name is LLVM's")
    if not function.blocks:
        module.declarations[function.symbol] = (f"declare {text}", header)
        return
    if function.is_kernel:
        text += " alwaysinline"
    scope = subprogram(module, function)
    _write_blocks(body, function, scope)
    prefix = "internal " if linkage is None else LINKAGES[linkage]
    module.lines.append((f"define {prefix}{text}{f' !dbg {scope}' if scope else ''} {{", header))
    module.lines += [("entry:", header), *body.entry]
    module.lines += [(f"br label %b{function.blocks[0][0].result}", header), *body.lines]
    module.lines.append(("}", header))


def _cases(op: Instruction, selector: Type) -> list[tuple[int, int]]:
    """The values and labels of a switch. A value is as wide as the selector."""
    if selector.bits > 32:
        return [(op[i] | op[i + 1] << 32, op[i + 2]) for i in range(2, len(op.operands), 3)]
    return [(op[i] % (1 << selector.bits), op[i + 1]) for i in range(2, len(op.operands), 2)]


def _successors(module: Module, op: Instruction) -> list[int]:
    match op.name:
        case "Branch":
            return [op[0]]
        case "BranchConditional":
            return [op[1], op[2]]
        case "Switch":
            selector = module.type(look_up(module.result_types, op[0], "a value"))
            return [op[1], *(label for _, label in _cases(op, selector))]
    require(op.name in TERMINATORS, "it ends a block, but does not leave it")
    return []


def _reverse_post_order(first: int, successors: dict[int, list[int]]) -> list[int]:
    """Definitions come before their uses in it, also where a producer's order is wrong."""
    order, seen, path = [], {first}, [(first, reversed(successors[first]))]
    while path:
        label = next((label for label in path[-1][1] if label not in seen), None)
        if label is None:
            order.append(path.pop()[0])
        else:
            seen.add(label)
            path.append((label, reversed(successors[label])))
    return order[::-1]


def _write_blocks(body: Body, function: Function, scope: str) -> None:
    module = body.module
    blocks = {block[0].result: block for block in function.blocks}
    successors = {}
    for label, block in blocks.items():
        with blamed_on(block[-1]):
            successors[label] = _successors(module, block[-1])
            for successor in successors[label]:
                look_up(blocks, successor, "a block")
    edges: dict[int, Counter[int]] = defaultdict(Counter)
    loops: dict[int, str] = {}
    phis = []
    for label in _reverse_post_order(function.blocks[0][0].result, successors):
        first, *instructions = blocks[label]
        body.lines.append((f"b{label}:", first))
        for op in instructions:
            body.suffix = location(module, op, scope)
            with blamed_on(op):
                if op.name == "Phi":
                    body.values[op.result] = Value(module.stored_type(op.type), f"%p{op.result}")
                    phis.append((len(body.lines), label, op))
                    body.lines.append(("", op))
                    continue
                if op.name == "LoopMerge":
                    loops[label] = _loop_hint(module, op)
                if op.name in TERMINATORS:
                    require(op is instructions[-1], "it is not the last of its block")
                    body.suffix += next((loops[to] for to in successors[label] if to in loops), "")
            body.translate(op)
        for successor in successors[label]:
            edges[successor][label] += 1
    for index, label, op in phis:
        with blamed_on(op):
            body.lines[index] = (_phi(body, op, edges[label]), op)


def _phi(body: Body, op: Instruction, edges: Counter[int]) -> str:
    """LLVM wants an entry for each edge, and SPIR-V has one for each predecessor."""
    result, sources = (
        body.values[op.result],
        dict(zip(op.operands[1::2], op.operands[::2], strict=False)),
    )
    require(edges and edges.keys() <= sources.keys(), "it lacks a value for a predecessor")
    entries = (
        f"[ {body.value(sources[label], result.type).text}, %b{label} ]"
        for label in edges.elements()
    )
    return f"{result.text} = phi {result.type.text} {', '.join(entries)}"


def _loop_hint(module: Module, op: Instruction) -> str:
    if op[2] & PARTIAL_COUNT:
        hint = f'!"llvm.loop.unroll.count", i32 {min(op.operands[-1], 1024)}'
    elif op[2] & 3 in UNROLLING:
        hint = f'!"{UNROLLING[op[2] & 3]}"'
    else:
        return ""
    node = module.node(f"!{{{hint}}}")
    return f", !llvm.loop {module.distinct_node(f'!{{SELF, {node}}}')}"


@translates(*TERMINATORS)
def leave_block(body: Body, op: Instruction) -> None:
    match op.name:
        case "Branch":
            body.write(f"br label %b{op[0]}")
        case "BranchConditional":
            body.write(f"br {body.value(op[0], BOOL)}, label %b{op[1]}, label %b{op[2]}")
        case "Switch":
            selector = body.value(op[0])
            type = selector.type.of("int")
            cases = (f"{type.text} {value}, label %b{label}" for value, label in _cases(op, type))
            body.write(f"switch {selector}, label %b{op[1]} [ {' '.join(cases)} ]")
        case "Return":
            body.write("ret void")
        case "ReturnValue":
            body.write(f"ret {body.value(op[0], body.returns)}")
        case _:
            body.write("unreachable")


@translates("FunctionCall")
def call(body: Body, op: Instruction) -> Value:
    module = body.module
    callee = look_up(module.functions, op[0], "a function")
    count = len(callee.parameters)
    require(len(op.operands) - 1 == count, f"the function takes {count} arguments")
    arguments = (
        f"{parameter_type(module, parameter)} {body.value(id, module.type(parameter.type)).text}"
        for parameter, id in zip(callee.parameters, op.operands[1:], strict=True)
    )
    returns = module.type(callee.header.type)
    text = f"call spir_func {returns.text} {callee.symbol}({', '.join(arguments)})"
    return body.emit(returns, text)
