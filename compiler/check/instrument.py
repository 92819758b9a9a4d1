"""Adds checks to the program's functions, and to the built-ins that it hands pointers to."""

from __future__ import annotations

from functools import partial

from lanecl.compiler import protocol
from lanecl.compiler.builtins import library
from lanecl.compiler.check import accesses, operations, pointers
from lanecl.compiler.check.kernel import CheckedKernel
from lanecl.compiler.check.objects import UNKNOWN, Origins
from lanecl.compiler.check.pointers import FIELD_TYPES, place_of, routine
from lanecl.compiler.check.scope import Scope
from lanecl.compiler.frontend.kernel_module import is_own
from lanecl.compiler.ir import bulk, edit
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import NO_METADATA
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import ACCESSES, DIVISIONS, Function, Instruction, Value, constant

_LOCKING = ("atomic_flag_test", "atomic_exchange", "atomic_compare_exchange")


def instrument(
    scalar: Module, signature: protocol.Kernel, checks: list[str], back_end: str
) -> tuple[Module, protocol.Checked]:
    """The scalar module with its checks, and what the runtime must know to run it."""
    kernel = CheckedKernel(scalar, signature, checks)
    instrumenter = _Instrumenter(kernel)
    for scope in instrumenter.pending:  # the list grows
        instrumenter.add_checks(scope)
    accesses.complete_notes(kernel.objects, kernel.notes)
    places_locals = instrumenter.place_variables()
    for name in kernel.module:
        kernel.module[name].metadata = NO_METADATA
    checked = bulk.drop_hints(bulk.drop_debug_records(kernel.module))
    library.link(checked, [name for name in checked.used() if name not in checked], back_end)
    return checked.subset(checked), {
        "sites": kernel.sites.listed,
        "objects": kernel.objects.listed,
        "has_shadows": bool(kernel.notes),
        "has_barriers": kernel.has_barriers,
        "needs_one_thread": places_locals or bool(kernel.notes),
        "orders_by_atomics": _orders_by_atomics(scalar),
    }


def _orders_by_atomics(module: Module) -> bool:
    """What a lock or a flag is made of: an atomic load, or a fence beside an atomic operation."""
    return (
        any(each.op == "load" for each in module.find("atomic"))
        or any(word in name for name in module for word in _LOCKING)
        or (module.uses("atomicrmw", "cmpxchg") and module.uses("fence"))
    )


class _Instrumenter:
    def __init__(self, kernel: CheckedKernel) -> None:
        self.kernel = kernel
        self.scopes: dict[str, Scope] = {}
        self.pending: list[Scope] = []
        self.scope(kernel.name)

    def scope(self, name: str) -> Scope:
        """A built-in gets its checks in a copy, as other built-ins may call it too."""
        if name not in self.scopes:
            self.scopes[name] = Scope(self.kernel, self._parse(name))
            self.pending.append(self.scopes[name])
        return self.scopes[name]

    def _parse(self, name: str) -> Function:
        if name == self.kernel.name or is_own(name):
            return self.kernel.module.parse(name)
        copy = self.kernel.original.subset([name]).parse(name)
        copy.name += ".checked"
        self.kernel.module.add(copy)
        return copy

    def add_checks(self, scope: Scope) -> None:
        function = scope.function
        function.blocks.remove(scope.prologue.block)
        phis = [(b, phi) for b in function.blocks for phi in b.phis if phi.type.kind == "pointer"]
        for _, phi in phis:
            fields = [Instruction("phi", type, []) for type in FIELD_TYPES]
            scope.places[phi] = place_of(fields, Origins())
        edit.rewrite(function, partial(self._rule, scope))
        for block, phi in phis:
            sources = [scope.place(operand) for operand in phi.operands]
            scope.places[phi].origins.sources += [source.origins for source in sources]
            for index, field in enumerate(scope.places[phi].fields):
                assert isinstance(field, Instruction)
                field.operands = [source.fields[index] for source in sources]
                field.targets = phi.targets.copy()
                block.phis.append(field)
        if scope.is_kernel and scope.kernel.has_barriers and "barriers" in scope.kernel.checks:
            for block in (block for block in function.blocks if block.end.op == "ret"):
                routine(
                    Builder(function, block), "meeting", VOID, scope.context, operations.EXIT_SITE
                )
        self._attach_prologue(scope)

    def _attach_prologue(self, scope: Scope) -> None:
        """LLVM turns only the entry block's variables into values."""
        for block in scope.function.blocks:
            scope.prologue.block.body += [each for each in block.body if each.op == "alloca"]
            block.body = [each for each in block.body if each.op != "alloca"]
        scope.prologue.jump(scope.function.blocks[0])
        scope.function.blocks.insert(0, scope.prologue.block)

    def _rule(self, scope: Scope, builder: Builder, each: Instruction) -> Value | None:
        op, operands = each.op, each.operands
        if op in ACCESSES:
            return accesses.guard(scope, builder, each)
        if op == "call":
            return self._call(scope, builder, each)
        if op in DIVISIONS and scope.is_own and "division" in scope.kernel.checks:
            operations.check_division(scope, builder, each)
        elif each.type.kind != "pointer":
            return None
        elif op == "getelementptr":
            each.flags = ""  # or LLVM would assume what is to be checked
            scope.places[each] = pointers.stepped(builder, scope.place(operands[0]), each)
        elif op in ("addrspacecast", "freeze"):
            scope.places[each] = scope.place(operands[0])
        elif op == "select":
            first, second, origins = scope.place(operands[1]), scope.place(operands[2]), Origins()
            origins.sources = [first.origins, second.origins]
            pairs = zip(first.fields, second.fields, strict=True)
            scope.places[each] = place_of([builder.select(operands[0], *p) for p in pairs], origins)
        return None

    def _call(self, scope: Scope, builder: Builder, call: Instruction) -> Value | None:
        kernel, name = scope.kernel, call.callee.name
        if name.startswith(accesses.BLOCK_WRITERS) or name == accesses.GROUP_COPY:
            return accesses.guard(scope, builder, call)
        if name == "__lanecl_program_data":
            number = kernel.variable(name)
            made, origins = builder.append(call.copy()), Origins(number)
            scope.places[made] = pointers.looked_up(builder, constant(I32, number), made, origins)
            return made
        if scope.is_own and not is_own(name):
            operations.check_image_access(scope, builder, call)
            operations.check_pipe_access(scope, builder, call)
            if kernel.is_meeting(name):
                operations.check_barrier(scope, builder, call)
        given = (scope.place(each) for each in call.operands if each.type.kind == "pointer")
        has_pointers = any(place.object is not pointers.TRUSTED_PLACE.object for place in given)
        if kernel.can_check(name) and (has_pointers or is_own(name)):
            self._pass_places(scope, call, self.scope(name))
        return None

    def _pass_places(self, scope: Scope, call: Instruction, callee: Scope) -> None:
        added = [scope.context, scope.site(call)]
        for (index, _), origins in zip(callee.pointer_parameters, callee.origins, strict=True):
            place = scope.place(call.operands[index])
            origins.sources.append(place.origins)
            added += place.fields
        call.operands += added
        call.detail = call.callee._replace(name=callee.function.name)

    def place_variables(self) -> bool:
        """Tells the launch's table where variables are, if any pointer must be looked up there.

        Returns whether that includes local memory, which differs from thread to thread.
        """
        kernel = self.kernel
        if not any(UNKNOWN in place.origins.resolve() for place in kernel.checked_places):
            return False
        entry = self.scopes[kernel.name]
        builder = Builder(entry.function, entry.function.blocks[0])
        addresses: dict[int, Value] = dict(entry.local_arguments)
        for symbol, number in kernel.variables.items():
            if symbol in kernel.declared:
                addresses[number] = kernel.declared[symbol].address
        for number, address in addresses.items():
            routine(builder, "place", VOID, constant(I32, number), builder.to_bits(address))
        return any(kernel.objects.listed[number]["space"] == "local" for number in addresses)
