"""Specialises the front end's kernel on the facts, and has LLVM optimise one work-item's code."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from lanecl.compiler import protocol
from lanecl.compiler.backend import llvm
from lanecl.compiler.backend.debugging import declare_local_memory
from lanecl.compiler.backend.inlining import mark_for_inlining
from lanecl.compiler.backend.primitives import Primitives
from lanecl.compiler.ir.printer import escaped, print_module
from lanecl.compiler.ir.reader import NAME, FunctionReader, read_function, read_module, read_type
from lanecl.compiler.ir.types import round_up
from lanecl.compiler.ir.values import Function, Module, Named
from lanecl.compiler.passes import denormals
from lanecl.compiler.passes.conversions import pin_conversions
from lanecl.compiler.passes.lower import find_address_spaces, lower
from lanecl.compiler.passes.narrow import narrow_counters
from lanecl.compiler.passes.rare_branches import mark_rare_branches
from lanecl.compiler.passes.yields import insert_yields
from lanecl.compiler.target import Target

if TYPE_CHECKING:
    from lanecl.compiler.protocol import Argument, Facts, Kernel

ITEM = "lanecl.item"
# Without no-builtins, LLVM turns loops into memcpy and rewrites calls of libm.
ATTRIBUTES = '"no-builtins" "no-jump-tables"="true"'
LOCAL_VARIABLE = re.compile(rf"(@{NAME}) = [\w ]*addrspace\(3\) global (.*) \w+, align (\d+)")
PRIMITIVE_DECLARATION = re.compile(r"declare [^@]*@__lanecl_(\w+)\(")
ADDRESS_SPACE = re.compile(r'"[^"]*"| addrspace\(\d\)|(?<=[ (])addrspacecast ')
MULTIPLY_ADD = re.compile(r"declare (.*) @llvm\.fmuladd\.(\w+)\(")
# Hosts' pointers and the arguments need not be aligned for vectors.
VECTOR_ALIGNMENT = re.compile(r"^(?!@|.* alloca )(.*align \d\d+\b.*)", re.MULTILINE)
SYNCHRONISATION = re.compile(r"@__lanecl_\w*barrier|\b(fence|atomic|atomicrmw|cmpxchg|volatile)\b")
FOREIGN_POINTER = re.compile(r"load (volatile )?ptr|inttoptr")


class WorkItem(NamedTuple):
    module: Module
    function: Function  # lowered, and no longer part of the module
    arguments: dict[Named, Argument]


class Optimised(NamedTuple):
    text: str
    local_offsets: dict[str, int]
    has_lines: bool
    polling_functions: list[str]


class Options(NamedTuple):
    target: Target
    unrolling: str
    linear: bool
    debugging: bool
    flushing: bool


def optimise_work_item(text: str, kernel: Kernel, facts: Facts, options: Options) -> Optimised:
    module, symbol = read_module(text), escaped(kernel["name"])
    if options.debugging:
        declare_local_memory(module, symbol)
    local_offsets = _export_local_variables(module)
    attributes = f"{ATTRIBUTES} {denormals.FLUSHING * options.flushing}"
    polling = mark_for_inlining(module, symbol, list(local_offsets), attributes)
    definition = module.functions[symbol]
    assert isinstance(definition, list)
    definition[0] = definition[0].replace("define ", "define internal ", 1)
    parameters = FunctionReader(module).header(symbol, definition[0]).parameters
    _define_primitives(module, Primitives(facts, options.target, options.linear))
    body = pin_conversions(_fix_contraction(module, options.target))
    body = denormals.mark_results(body) if options.flushing else body

    def optimise(unaliased: bool) -> str:
        constants = facts.get("constants", {})
        whole = body + _caller(kernel, parameters, constants, unaliased, attributes)
        whole = ADDRESS_SPACE.sub(_in_one_space, whole)
        return llvm.optimise(whole, options.target, options.unrolling, options.debugging)

    has_images = any(argument["kind"] == "image" for argument in kernel["arguments"])
    unaliased = bool(facts.get("disjoint")) and not has_images and not SYNCHRONISATION.search(text)
    optimised = optimise(unaliased)
    if unaliased and FOREIGN_POINTER.search(optimised):  # it might lead into an argument's buffer
        optimised = optimise(False)
    has_lines = bool(re.search(r"!dbg !\d+", definition[0]))
    return Optimised(optimised, local_offsets, has_lines, polling)


def read_work_item(optimised: Optimised, kernel: Kernel, options: Options) -> WorkItem:
    relaxed = VECTOR_ALIGNMENT.sub(
        lambda line: re.sub(r"align \d\d+", "align 8", line[1]), optimised.text
    )
    module = read_module(relaxed)
    function = read_function(module, ITEM)
    del module.functions[ITEM]
    function.suffix = _subprogram(module, escaped(kernel["name"])) if optimised.has_lines else ""
    arguments = dict(zip(function.parameters, kernel["arguments"], strict=True))
    mark_rare_branches(function, module)
    lower(function, optimised.local_offsets, options.debugging)
    if options.flushing:
        denormals.settle_marks(function)
    narrow_counters(function)
    find_address_spaces(function, {p for p, found in arguments.items() if found["kind"] == "local"})
    insert_yields(function, optimised.polling_functions)
    return WorkItem(module, function, arguments)


def _in_one_space(found: re.Match[str]) -> str:
    """Quoted text stays as it is."""
    return {" ": "", "a": "bitcast "}.get(found[0][0], found[0])


def _subprogram(module: Module, name: str) -> str:
    """The kernel's own scope, which its inlined instructions still name."""
    opening = f' = distinct !DISubprogram(name: "{name}",'
    inlined = {line.partition(" ")[0] for line in module.lines if opening in line}
    return f"!dbg {min(inlined, key=lambda node: int(node[1:]))}" if inlined else ""


def _export_local_variables(module: Module) -> dict[str, int]:
    """LLVM must believe that a barrier can change them. Returns their offsets in local memory."""
    variables = []
    for index, line in enumerate(module.lines):
        if found := LOCAL_VARIABLE.match(line):
            name, type, align = found.groups()
            module.lines[index] = f"{name} = external global {type}, align {align}"
            variables.append((int(align), name, read_type(module, type).size))
    offsets, used = {}, 0
    for alignment, name, size in sorted(variables, key=lambda variable: -variable[0]):
        offsets[name] = used
        used += round_up(size, alignment)
    return offsets


def _define_primitives(module: Module, primitives: Primitives) -> None:
    for index, line in enumerate(module.lines):
        if found := PRIMITIVE_DECLARATION.match(line):
            module.lines[index] = primitives.definition(found[1])
    module.lines += primitives.declarations.values()


def _fix_contraction(module: Module, target: Target) -> str:
    """llvm.fmuladd may round once or twice as LLVM pleases, and all variants must agree."""
    for index, line in enumerate(module.lines):
        if found := MULTIPLY_ADD.match(line):
            type, suffix = found.groups()
            work = f"%p = fmul {type} %a, %b\n  %r = fadd {type} %p, %c"
            if target.has_fma and "half" not in type:
                work = f"%r = call {type} @llvm.fma.{suffix}({type} %a, {type} %b, {type} %c)"
            module.lines[index] = (
                f"define internal {type} @llvm.fmuladd.{suffix}({type} %a, {type} %b, {type} %c)"
                f" alwaysinline {{\n  {work}\n  ret {type} %r\n}}"
            )
    return print_module(module).replace("@llvm.fmuladd.", "@lanecl.multiply_add.")


def _caller(
    kernel: Kernel,
    parameters: list[Named],
    constants: dict[int, bytes],
    unaliased: bool,
    attributes: str,
) -> str:
    """A function of the kernel's parameters that calls it, with constants where there are any."""
    own, passed, lines = [], [], []
    for index, (parameter, argument) in enumerate(
        zip(parameters, kernel["arguments"], strict=True)
    ):
        name, promises = f"%a{index}", ""
        if is_passed_in_place(parameter, argument):
            promises = f"noalias readonly align 128 dereferenceable({argument['size']})"
        elif unaliased and argument["kind"] in ("global", "constant"):
            promises = "noalias"
        own.append(f"{parameter.type} {promises} {name}")
        start = argument["offset"]
        if argument["kind"] == "image" and (fixed := _fixed_parts(constants, start)):
            lines += _descriptor(name, fixed)
            name += ".fixed"
        elif parameter.type.kind == "int" and len(constants.get(start, b"")) == argument["size"]:
            name = str(int.from_bytes(constants[start], "little", signed=True))
        by_value = re.search(r"byval\(.*\)", parameter.attributes)
        passed.append(f"{parameter.type} {by_value[0] if by_value else ''} {name}")
    lines += [f'call void @"{escaped(kernel["name"])}"({", ".join(passed)})', "ret void"]
    attributes = f"convergent nounwind {attributes}"
    return (
        f"define void @{ITEM}({', '.join(own)}) {attributes} {{\n  " + "\n  ".join(lines) + "\n}\n"
    )


def is_passed_in_place(parameter: Named, argument: Argument) -> bool:
    """The parameter is the address of the argument's slot: a struct or an image's descriptor."""
    return parameter.type.kind == "pointer" and argument["kind"] in ("value", "image")


def _fixed_parts(constants: dict[int, bytes], image: int) -> dict[int, bytes]:
    starts = (start for start, _ in protocol.IMAGE_PARTS.values())
    return {start: constants[image + start] for start in starts if image + start in constants}


def _descriptor(name: str, fixed: dict[int, bytes]) -> list[str]:
    size = protocol.IMAGE_ARGUMENT_BYTES
    lines = [
        f"{name}.fixed = alloca [{size} x i8], align 8",
        f"call void @llvm.memcpy.p0.p0.i64(ptr {name}.fixed, ptr {name}, i64 {size}, i1 false)",
    ]
    for start, data in fixed.items():
        value = int.from_bytes(data, "little", signed=True)
        lines += [
            f"{name}.at{start} = getelementptr i8, ptr {name}.fixed, i64 {start}",
            f"store i{8 * len(data)} {value}, ptr {name}.at{start}, align 8",
        ]
    return lines
