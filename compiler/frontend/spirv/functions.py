"""Translates functions: their signatures, calls and control flow."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from lanecl.compiler.frontend.constructs import is_plain_intrinsic
from lanecl.compiler.frontend.spirv.binary import Blame, Instruction, look_up, require
from lanecl.compiler.frontend.spirv.body import FUNCTION_ATTRIBUTES, Body, translates
from lanecl.compiler.frontend.spirv.grammar import Attribute, Decoration, Linkage
from lanecl.compiler.frontend.spirv.index import Index
from lanecl.compiler.frontend.spirv.kinds import expect, stored
from lanecl.compiler.frontend.spirv.lines import Placed, instructions_of
from lanecl.compiler.frontend.spirv.translation import LINKAGES, Translation
from lanecl.compiler.ir import values
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.dominators import Dominators
from lanecl.compiler.ir.edit import predecessors, reverse_postorder
from lanecl.compiler.ir.metadata import ITSELF, Node
from lanecl.compiler.ir.types import I1, I32, VOID
from lanecl.compiler.ir.values import Block, Callee, Function, Named, Value, constant

TERMINATORS = {"Branch": "br", "BranchConditional": "br", "Switch": "switch", "Return": "ret"}
TERMINATORS |= {"ReturnValue": "ret", "Unreachable": "unreachable"}
UNROLLING = {1: "llvm.loop.unroll.enable", 2: "llvm.loop.unroll.disable"}
PARTIAL_COUNT = 0x100


def header_of(index: Index, id: int) -> list[Instruction]:
    """The OpFunction and its parameters."""
    ops = (op for op, _ in instructions_of(index, id))
    return list(takewhile(lambda op: op.name != "Label", ops))


def declare_function(whole: Translation, id: int) -> Function:
    if id not in whole.functions:
        header, *parameters = header_of(whole.index, id)
        with Blame(header):
            name, linkage = whole.linkage(id)
            listed = [_parameter(whole, parameter) for parameter in parameters]
            made = Function(name, listed, whole.type(header.type), FUNCTION_ATTRIBUTES)
            made.linkage = "internal" if linkage is None else LINKAGES[linkage]
            matches = made.signature == look_up(whole.signatures, header[1], "a function type")
            require(matches, "its result and parameters do not match its type")
        whole.functions[id] = made
    return whole.functions[id]


def _parameter(whole: Translation, op: Instruction) -> Named:
    with Blame(op):
        require(op.name == "FunctionParameter", "it is outside any block")
        type, attributes, index = stored(whole.type(op.type)), Attributes(), whole.index
        is_alone = index.has_attribute(op.result, Attribute.NO_ALIAS)
        if type.kind == "pointer" and (is_alone or index.decorated(op.result, Decoration.RESTRICT)):
            attributes = Attributes("noalias")
        if index.has_attribute(op.result, Attribute.BY_VALUE):
            copied = whole.pointee(op.type)
            attributes = attributes.plus(byval=copied, align=whole.alignment(op.result, copied))
        return Named(type, "", attributes)


def define_function(whole: Translation, id: int) -> None:
    function, blocks = declare_function(whole, id), dict[int, list[Placed]]()
    head = block = list[Placed]()
    for op, line in instructions_of(whole.index, id):
        if op.name == "Label":
            with Blame(op):
                require(op.result not in blocks, "its result is defined twice")
            block = blocks[op.result] = []
        block.append((op, line))
    with Blame(head[0][0]):
        is_imported = whole.linkage(id)[1] is Linkage.IMPORT
        if is_plain_intrinsic(function.name):
            blocks.clear()
        require(is_imported != bool(blocks), "it needs a body or an import")
        if blocks:
            function.blocks = []  # of a try that failed
            body = Body(whole, function)
            for (op, _), parameter in zip(head[1:], function.parameters, strict=True):
                body.define(op, parameter)
            if first := next((line for each in blocks.values() for _, line in each if line), None):
                name = whole.index.name(id) or "function"
                function.metadata = {"dbg": whole.locations.subprogram(name, first)}
            result_types = {
                op.result: op.type for each in (head, *blocks.values()) for op, _ in each
            }
            _connect(body, blocks, result_types)
            _fill(body, blocks)
        whole.add(function)


def _labels(body: Body, op: Instruction, result_types: dict[int, int]) -> Sequence[int]:
    require(op.name in TERMINATORS, "it ends a block, but does not leave it")
    if op.name != "Switch":
        return [op[n] for n in {"Branch": [0], "BranchConditional": [1, 2]}.get(op.name, ())]
    is_local = op[0] in result_types  # a switch's values are as wide as its selector
    selector = body.whole.type(result_types[op[0]]) if is_local else body.value(op[0]).type
    require(selector.bits <= 64, "its selector is too wide")
    return [op[1], *op.operands[1 :: 2 + (selector.bits > 32)][1:]]


def _connect(body: Body, blocks: dict[int, list[Placed]], result_types: dict[int, int]) -> None:
    """Makes the blocks that can be reached, with their edges and dominators.

    In their order definitions come before uses, also where a producer's order is wrong.
    """
    made, entry = {label: Block() for label in blocks}, body.block
    for label, placed in blocks.items():
        with Blame(placed[-1][0]) as op:
            targets = [look_up(made, to, "a block") for to in _labels(body, op, result_types)]
        made[label].end = values.Instruction("br", VOID, [], targets=targets)
    body.jump(next(iter(made.values())))
    body.function.blocks = reverse_postorder(entry)
    body.labels = {block: label for label, block in made.items()}
    body.tree = Dominators(body.function)


def _fill(body: Body, blocks: dict[int, list[Placed]]) -> None:
    scope, locations = body.function.metadata.get("dbg"), body.whole.locations
    loops: dict[Block, Node] = {}
    phis = []
    for block in body.function.blocks[1:]:
        body.move_to(block)
        _, *instructions = blocks[body.labels[block]]
        for op, line in instructions:
            body.metadata = locations.at(line, scope)
            with Blame(op):
                if op.name == "Phi":
                    body.define(op, phi := body.phi(stored(body.whole.type(op.type))))
                    phis.append((op, phi, block))
                    continue
                if op.name == "LoopMerge" and (hint := _unrolling(op)):
                    loops[block] = body.whole.module.define(Node("", ITSELF, hint, distinct=True))
                require(op.name not in TERMINATORS or op is instructions[-1][0], "it is not last")
            body.translate(op)
        if loop := next((loops[target] for target in block.successors if target in loops), None):
            block.end.metadata = {**block.end.metadata, "llvm.loop": loop}
    sources = predecessors(body.function)
    for op, phi, block in phis:  # LLVM's has a value for each edge, SPIR-V's for each predecessor
        given = dict(zip(op.operands[1::2], op.operands[::2], strict=False))
        for source in sources[block]:
            body.move_to(source)
            with Blame(op):
                require(body.labels.get(source) in given, "it lacks a value for a predecessor")
                phi.operands.append(body.value(given[body.labels[source]], phi.type))
            phi.targets.append(source)


def _unrolling(op: Instruction) -> Node | None:
    if op[2] & PARTIAL_COUNT:
        return Node("", "llvm.loop.unroll.count", constant(I32, min(op.operands[-1], 1024)))
    return Node("", UNROLLING[op[2] & 3]) if op[2] & 3 in UNROLLING else None


@translates(*TERMINATORS)
def leave_block(body: Body, op: Instruction) -> None:
    end = body.block.end  # which has its targets already
    end.op, end.metadata = TERMINATORS[op.name], body.metadata
    if op.name == "Switch":
        type = expect((selector := body.value(op[0])).type, "int")
        starts = range(2, len(op.operands), 2 + (type.bits > 32))
        cases = [constant(type, op[at] | op[at + 1] << 32) for at in starts]
        require(len(set(cases)) == len(end.targets) - 1, "it needs one label for each value")
        end.operands = [selector, *cases]
    elif op.name in ("BranchConditional", "ReturnValue"):
        end.operands = [body.value(op[0], I1 if end.op == "br" else body.function.result)]


def call_function(builder: Builder, callee: Function, arguments: Sequence[Value]) -> Value:
    passing = tuple(each.attributes.only("byval", "align") for each in callee.parameters)
    return builder.emit("call", callee.result, arguments, Callee(callee.name, passing))


@translates("FunctionCall")
def call(body: Body, op: Instruction) -> Value:
    callee = declare_function(body.whole, op[0])
    expected = callee.signature.parameters
    require(len(op.operands) - 1 == len(expected), f"the function takes {len(expected)} arguments")
    return call_function(body, callee, list(map(body.value, op.operands[1:], expected)))
