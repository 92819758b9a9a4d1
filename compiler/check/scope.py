"""One function that gets checks.

It gains a work-item's context and the place of each pointer parameter as further parameters. A
built-in also gains its caller's site, so that its faults are reported at the program's own line.
"""

from __future__ import annotations

from collections import defaultdict

from lanecl.compiler.check import pointers
from lanecl.compiler.check.kernel import CheckedKernel
from lanecl.compiler.check.objects import Origins
from lanecl.compiler.check.pointers import FIELD_TYPES, Place, place_of, routine
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir import edit, types
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, I64, PTR, VOID
from lanecl.compiler.ir.values import (
    Constant,
    Function,
    Instruction,
    Named,
    Symbol,
    Value,
    constant,
    made_by,
)
from lanecl.compiler.protocol import sub_group_size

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
        has_barriers = "__lanecl_sub_group_barrier" in kernel.original
        as_one = sub_group_size(kernel.signature) if has_barriers else 1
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
            elif argument["kind"] == "pipe":  # only the built-ins reach into it
                place = pointers.TRUSTED_PLACE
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
