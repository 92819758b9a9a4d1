"""Adds the checks to one function.

It gains a work-item's context and the place of each pointer parameter as further parameters. A
built-in also gains its caller's site, so that its faults are reported at the program's own line.
"""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from lanecl.compiler.check import accesses, operations, pointers
from lanecl.compiler.check.objects import Origins
from lanecl.compiler.check.pointers import FIELD_TYPES, Place, place_of, routine
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir import edit, types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, I64, PTR, VOID
from lanecl.compiler.ir.values import (
    ACCESSES,
    DIVISIONS,
    Constant,
    Function,
    Instruction,
    Named,
    Symbol,
    Value,
    constant,
    made_by,
)
from lanecl.compiler.protocol import SUB_GROUP_SIZE

if TYPE_CHECKING:
    from lanecl.compiler.check.instrument import CheckedKernel

CONTEXT_TYPE = types.array(I64, 8)


class Scope:
    """One function, with the places of its pointers."""

    def __init__(self, kernel: CheckedKernel, function: Function) -> None:
        self.kernel, self.function = kernel, function
        self.is_kernel = function.name == kernel.name
        self.is_own = self.is_kernel or is_own(function.name)
        self.places: dict[Value, Place] = {}
        self.uses: dict[Value, list[Instruction]] = defaultdict(list)
        self.names: dict[Value, str] = {}
        self.local_arguments: dict[int, Value] = {}
        self.pointer_parameters = [
            (index, each)
            for index, each in enumerate(function.parameters)
            if each.type.kind == "pointer"
        ]
        self._prepare()
        self.prologue = Builder(function)
        if self.is_kernel:
            self._start_kernel()
        else:
            self._extend_parameters()

    def _prepare(self) -> None:
        function = self.function
        edit.remove_unreachable(function)
        for block in function.blocks:
            for record in (each for each in block.body if each.op == "debug"):
                self.names[record.operands[0]] = record.record.variable.string("name")
            block.body = [each for each in block.body if each.op != "debug"]
        pointers.promote_pointer_variables(function)
        for each in function.instructions():
            for operand in each.operands:
                self.uses[operand].append(each)
        # Checks touch memory, and a refused pointer need not be valid.
        function.attributes = function.attributes.without("memory", "speculatable", "noinline")
        for parameter in function.parameters:
            parameter.attributes = parameter.attributes.without("noalias", "nonnull", "readnone")

    def _start_kernel(self) -> None:
        builder, kernel = self.prologue, self.kernel
        self.context: Value = builder.allocate(CONTEXT_TYPE, 8)
        as_one = SUB_GROUP_SIZE if "__lanecl_sub_group_barrier" in kernel.original else 1
        routine(builder, "start", VOID, self.context, constant(I32, as_one))
        for index, parameter in self.pointer_parameters:
            argument = kernel.signature["arguments"][index]
            if argument["kind"] == "value":
                self.places[parameter] = self._private(argument["name"], argument["size"])
                continue
            number = kernel.objects.add(argument["name"], argument["kind"], argument=index)
            place = pointers.fixed_place(number)
            if argument["kind"] == "local":
                self.local_arguments[number] = parameter
                size, shadow = (routine(builder, n, I64, place.object) for n in ("size", "shadow"))
                place = place._replace(size=size, shadow=shadow)
            elif argument["kind"] != "image":
                place = pointers.looked_up(builder, place.object, parameter, place.origins)
            self.places[parameter] = place

    def _extend_parameters(self) -> None:
        self.context, self.caller_site = Named(PTR), Named(I32)
        added = [self.context, self.caller_site]
        for _, parameter in self.pointer_parameters:
            fields = [Named(type) for type in FIELD_TYPES]
            self.places[parameter] = place_of(list(fields), Origins())
            added += fields
        self.origins = [self.places[parameter].origins for _, parameter in self.pointer_parameters]
        for _, parameter in self.pointer_parameters:
            if copied := parameter.attributes.by_value:
                self.places[parameter] = self._private(self.names.get(parameter, ""), copied.size)
        self.function.parameters = [*self.function.parameters, *added]
        self.function.attributes = self.function.attributes.plus("alwaysinline")

    def _private(self, name: str, size: int) -> Place:
        return pointers.fixed_place(self.kernel.objects.add(name, "private", size), size)

    def site(self, instruction: Instruction) -> Value:
        if not self.is_own:
            return self.caller_site
        return constant(I32, self.kernel.sites.number(instruction))

    def place(self, pointer: Value) -> Place:
        if pointer not in self.places:
            self.places[pointer] = self._root_place(pointer)
        return self.places[pointer]

    def _root_place(self, pointer: Value) -> Place:
        if not self.is_own:
            return pointers.TRUSTED_PLACE
        if isinstance(pointer, Constant):
            return pointers.NULL_PLACE
        if slot := made_by(pointer, "alloca"):
            return self._private(self.names.get(slot, ""), slot.allocation.type.size)
        if not isinstance(pointer, Symbol) or pointer.name not in self.kernel.declared:
            return pointers.UNKNOWN_PLACE
        number = self.kernel.variable(pointer.name)
        variable = self.kernel.objects.listed[number]
        place = pointers.fixed_place(number, variable["size"])
        if self.kernel.shadows and variable["space"] == "local":
            return place._replace(shadow=routine(self.prologue, "shadow", I64, place.object))
        return place

    def add_checks(self) -> None:
        function = self.function
        function.blocks.remove(self.prologue.block)
        phis = [(b, phi) for b in function.blocks for phi in b.phis if phi.type.kind == "pointer"]
        for _, phi in phis:
            fields = [Instruction("phi", type, []) for type in FIELD_TYPES]
            self.places[phi] = place_of(fields, Origins())
        edit.rewrite(function, self._rule)
        for block, phi in phis:
            sources = [self.place(operand) for operand in phi.operands]
            self.places[phi].origins.sources += [source.origins for source in sources]
            for index, field in enumerate(self.places[phi].fields):
                assert isinstance(field, Instruction)
                field.operands = [source.fields[index] for source in sources]
                field.targets = phi.targets.copy()
                block.phis.append(field)
        if self.is_kernel and self.kernel.has_barriers and "barriers" in self.kernel.checks:
            for block in (block for block in function.blocks if block.end.op == "ret"):
                routine(
                    Builder(function, block), "meeting", VOID, self.context, operations.EXIT_SITE
                )
        self._attach_prologue()

    def _attach_prologue(self) -> None:
        """LLVM turns only the entry block's variables into values."""
        for block in self.function.blocks:
            self.prologue.block.body += [each for each in block.body if each.op == "alloca"]
            block.body = [each for each in block.body if each.op != "alloca"]
        self.prologue.jump(self.function.blocks[0])
        self.function.blocks.insert(0, self.prologue.block)

    def _rule(self, builder: Builder, each: Instruction) -> Value | None:
        op, operands = each.op, each.operands
        if op in ACCESSES:
            return accesses.guard(self, builder, each)
        if op == "call":
            return self._call(builder, each)
        if op in DIVISIONS and self.is_own and "division" in self.kernel.checks:
            operations.check_division(self, builder, each)
        elif each.type.kind != "pointer":
            return None
        elif op == "getelementptr":
            each.flags = ""  # or LLVM would assume what is to be checked
            self.places[each] = pointers.stepped(builder, self.place(operands[0]), each)
        elif op in ("addrspacecast", "freeze"):
            self.places[each] = self.place(operands[0])
        elif op == "select":
            first, second, origins = self.place(operands[1]), self.place(operands[2]), Origins()
            origins.sources = [first.origins, second.origins]
            pairs = zip(first.fields, second.fields, strict=True)
            self.places[each] = place_of([builder.select(operands[0], *p) for p in pairs], origins)
        return None

    def _call(self, builder: Builder, call: Instruction) -> Value | None:
        kernel, name = self.kernel, call.callee.name
        if name.startswith(accesses.BLOCK_WRITERS) or name == accesses.GROUP_COPY:
            return accesses.guard(self, builder, call)
        if name == "__lanecl_program_data":
            number = kernel.variable(name)
            made, origins = builder.append(call.copy()), Origins(number)
            self.places[made] = pointers.looked_up(builder, constant(I32, number), made, origins)
            return made
        if self.is_own and not is_own(name):
            operations.check_image_access(self, builder, call)
            if kernel.is_meeting(name):
                operations.check_barrier(self, builder, call)
        given = (self.place(each) for each in call.operands if each.type.kind == "pointer")
        has_pointers = any(place.object is not pointers.TRUSTED_PLACE.object for place in given)
        if kernel.can_check(name) and (has_pointers or is_own(name)):
            self._pass_places(call, kernel.scope(name))
        return None

    def _pass_places(self, call: Instruction, callee: Scope) -> None:
        added = [self.context, self.site(call)]
        for (index, _), origins in zip(callee.pointer_parameters, callee.origins, strict=True):
            place = self.place(call.operands[index])
            origins.sources.append(place.origins)
            added += place.fields
        call.operands += added
        call.detail = call.callee._replace(name=callee.function.name)
