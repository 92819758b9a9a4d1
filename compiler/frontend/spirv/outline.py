"""Finds what each kernel calls and how much memory it needs, without translating a function."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, cached_property

from lanecl.compiler.frontend.spirv.body import HANDLERS
from lanecl.compiler.frontend.spirv.grammar import NUMBERS, OPENCL_STD, Decoration, Linkage
from lanecl.compiler.frontend.spirv.index import IGNORED, parts_of
from lanecl.compiler.frontend.spirv.instructions.device_enqueue import RUNTIME_CALLS
from lanecl.compiler.frontend.spirv.instructions.memory import ALIAS_SCOPES, ALIGNED, VOLATILE
from lanecl.compiler.frontend.spirv.translation import Translation
from lanecl.compiler.ir.types import LOCAL, round_up
from lanecl.hints import NamedTuple

CALL, VARIABLE, EXTENDED = NUMBERS["FunctionCall"], NUMBERS["Variable"], NUMBERS["ExtInst"]
PRINTF = next(number for number, name in OPENCL_STD.items() if name == "printf")
STRUCTURE = ("Function", "FunctionParameter", "Label", "Phi")
LAUNCH_BUILT_INS = 28, 30, 31, 33, 34  # the global ids, size and offset, and the dimensions
GROUP_OPCODES = {NUMBERS[op] for op in NUMBERS if re.search("Atomic|Barrier|[Gg]roup|Pipe", op)}
# The word at which an instruction's memory operands start.
MEMORY_OPERANDS = {NUMBERS["Load"]: 4, NUMBERS["Store"]: 3}
MEMORY_OPERANDS |= {NUMBERS["CopyMemory"]: 3, NUMBERS["CopyMemorySized"]: 4}


class Summary(NamedTuple):
    """Of one function, without those that it calls."""

    callees: list[int]
    local_variables: set[int]  # with any whose id is also one of the function's literals
    private_bytes: int
    prints: bool
    may_use_group: bool
    is_supported: bool  # all its opcodes are, in a kernel that is translated late


class Outline:
    def __init__(self, whole: Translation) -> None:
        self._whole, self._index = whole, whole.index
        self._opcodes = IGNORED | {NUMBERS.get(name) for name in (*HANDLERS, *STRUCTURE)}
        self._opcodes -= {NUMBERS[name] for name in RUNTIME_CALLS}
        self.summary = cache(self._summarise)

    def reach(self, function: int) -> list[int]:
        """The function and all that it calls. Calls of what is no function are left out."""
        found, seen = [function], {function}
        for id in found:
            fresh = (each for each in self.summary(id).callees if each in self._index.functions)
            found += (each for each in dict.fromkeys(fresh) if each not in seen)
            seen.update(self.summary(id).callees)
        return found

    def local_bytes(self, variable: int) -> int:
        type = self._whole.pointee(self._index.declarations[variable].type)
        return round_up(type.size, max(self._whole.alignment(variable, type), type.alignment))

    @cached_property
    def _holders(self) -> dict[int, set[int]]:
        """The local variables, and the constants that hold the addresses of some."""
        holders: dict[int, set[int]] = {}
        for id, op in self._index.declarations.items():
            if op.name == "Variable" and self._whole.type(op.type).space == LOCAL:
                holders[id] = {id}
            elif held := holders.keys() & parts_of(op):
                holders[id] = set().union(*(holders[each] for each in held))
        return holders

    @cached_property
    def _group_ids(self) -> set[int]:
        """The built-in variables, but for those of the whole launch, and the volatile pointers."""
        variables = (id for id, op in self._index.declarations.items() if op.name == "Variable")
        found = {id: self._index.decoration(id, Decoration.BUILT_IN) for id in variables}
        ids = {id for id, number in found.items() if number and number not in LAUNCH_BUILT_INS}
        return ids | self._index.all_decorated(Decoration.VOLATILE)

    def _summarise(self, function: int) -> Summary:
        index, span = self._index, self._index.functions[function]
        words, callees, opcodes, private, prints = index.binary.words, [], set(), 0, False
        polls = False
        for opcode, at in index.binary.walk(span.start, span.stop):
            opcodes.add(opcode)
            if opcode == CALL:
                callees.append(words[at + 3])
            elif start := MEMORY_OPERANDS.get(opcode):
                polls |= _is_volatile(words[at + start : at + (words[at] >> 16)])
            elif opcode == VARIABLE:
                type = self._whole.pointee(words[at + 1])
                private += type.size if type.kind in ("array", "struct") else 0
            elif opcode == EXTENDED and words[at + 4] == PRINTF:
                prints |= not index.is_descriptive(opcode, at)
        used = self._holders.keys() & words[span.start : span.stop] if self._holders else ()
        variables = set().union(*(self._holders[id] for id in used))
        may_use_group = bool(
            polls or opcodes & GROUP_OPCODES or self._whole.linkage(function)[1] is Linkage.IMPORT
        ) or not self._group_ids.isdisjoint(words[span.start : span.stop])
        is_supported = opcodes <= self._opcodes
        return Summary(callees, variables, private, prints, may_use_group, is_supported)


def _is_volatile(operands: Sequence[int]) -> bool:
    """A copy may have a second mask, for its source, behind the operands of the first."""
    if not operands:
        return False
    rest = operands[1 + (operands[0] & (ALIGNED | ALIAS_SCOPES)).bit_count() :]
    return any(mask & VOLATILE for mask in (operands[0], *rest[:1]))
