"""Moves program-scope variables into the program's block of data, as no code may own them.

    load i32, ptr addrspace(1) @count   ->   load i32, (__lanecl_program_data() + its offset)

A kernel made here gives the block its first contents and runs C++ constructors.
"""

from __future__ import annotations

from collections.abc import Iterator

from lanecl.compiler.ir import types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import CONSTANT, GLOBAL, I1, I64, PTR, VOID, Type, round_up
from lanecl.compiler.ir.values import (
    FALSE,
    Constant,
    Function,
    Global,
    Symbol,
    Value,
    computed_by,
    constant,
    is_undefined,
    is_zero,
    number_of,
)
from lanecl.compiler.protocol import Variable

HOST_ACCESS = "host_access"  # a variable's metadata: "read write" or less, then its names
INITIALISER = "__lanecl_initialise"
CONSTRUCTORS = "llvm.global_ctors"


def program_variables(module: Module) -> list[Global]:
    return [each for each in module.variables(GLOBAL) if not each.name.startswith("llvm.")]


def lower_variables(module: Module) -> tuple[int, dict[str, Variable]]:
    """Returns the size of the block, and the variables that the host may reach."""
    moved = moved_variables(module)
    lists = [each for each in module.variables() if each.name.startswith(CONSTRUCTORS)]
    if not moved and not lists:
        return 0, {}
    builder = Builder(Function(INITIALISER, [], VOID, Attributes("nounwind")))
    builder.function.convention = "spir_kernel"
    size, offsets = 0, {}
    for name, variable in moved.items():
        offsets[name] = round_up(size, variable.alignment)
        size = offsets[name] + variable.type.size
        if variable.type.composite and not module.references(name):
            if not module.is_zeroed(variable):
                _copy(builder, module, variable.address, variable.type, variable.initialiser)
        else:
            _fill(builder, module, variable.address, module.initialiser(variable))
    entries = [_members(entry) for each in lists for entry in _members(module.initialiser(each))]
    for _, constructor, _ in sorted(entries, key=lambda entry: number_of(entry[0]) or 0):
        assert isinstance(constructor, Symbol)
        builder.call(module.function(constructor.name))
    builder.leave()
    if builder.block.body:
        module.add(builder.function)
        module.take(module, [INITIALISER])  # as text, so that parsing takes its vectors apart
    for variable in (*moved.values(), *lists):
        del module[variable.name]
    for function in module.definitions():
        if not offsets.keys().isdisjoint(module.references(function.name)):
            _relocate(module, module.parse(function.name), offsets)
    return size, dict(_for_the_host(moved, offsets))


def _for_the_host(
    moved: dict[str, Global], offsets: dict[str, int]
) -> Iterator[tuple[str, Variable]]:
    for variable in moved.values():
        if node := variable.metadata.get(HOST_ACCESS):
            access, *names = map(str, node.operands)
            offset, size = offsets[variable.name], variable.type.size
            for name in names:
                yield name, {"offset": offset, "size": size, "access": access.split()}


def moved_variables(module: Module) -> dict[str, Global]:
    """The variables, with the constants that hold their addresses or whose addresses they hold."""
    moved, count = {each.name: each for each in program_variables(module)}, 0
    while count < len(moved):
        count, held = len(moved), {other for name in moved for other in module.references(name)}
        for each in module.variables(CONSTANT):
            if each.name in held or not moved.keys().isdisjoint(module.references(each.name)):
                moved[each.name] = each
    return moved


def _members(value: Value | None) -> tuple[Value, ...]:
    return value.value if isinstance(value, Constant) and isinstance(value.value, tuple) else ()


def _has_address(value: Value) -> bool:
    is_address = isinstance(value, Symbol) or computed_by(value) is not None
    return is_address or any(map(_has_address, _members(value)))


def _copy(
    builder: Builder, module: Module, address: Value, type: Type, contents: Value | str | None
) -> None:
    """A table stays a constant, which need not even be read here."""
    name = f"{INITIALISER}.{len(builder.block.body)}"
    module.add(table := Global(name, type, contents, CONSTANT, "constant"))
    copy = module.declare("llvm.memcpy.p0.p2.i64", VOID, (PTR, table.address.type, I64, I1))
    target = builder.cast("addrspacecast", address, PTR)
    builder.call(copy, target, table.address, constant(I64, type.size), FALSE)


def _fill(builder: Builder, module: Module, address: Value, value: Value | None) -> None:
    if value is None or is_zero(value) or is_undefined(value):
        return
    if value.type.kind not in ("array", "struct"):
        builder.store(value, builder.cast("addrspacecast", address, PTR))
    elif not _has_address(value):
        _copy(builder, module, address, value.type, value)
    else:
        for index, member in enumerate(_members(value)):
            _fill(builder, module, builder.offset(address, value.type.offset(index)), member)


def _relocate(module: Module, function: Function, offsets: dict[str, int]) -> None:
    """Computes the addresses at the entry, as a constant expression can hold no call."""
    pure = Attributes("nounwind", "willreturn", memory="none")
    entry = Builder(Function("", []))
    block = entry.call(module.declare("__lanecl_program_data", types.pointer(GLOBAL), (), pure))

    def relocated(value: Value) -> Value:
        if isinstance(value, Symbol) and value.name in offsets:
            return entry.cast("addrspacecast", entry.offset(block, offsets[value.name]), value.type)
        if inner := computed_by(value):
            return entry.pure(inner.op, inner.type, [*map(relocated, inner.operands)], inner.detail)
        return value

    for each in function.instructions():
        each.operands = [relocated(operand) for operand in each.operands]
    function.blocks[0].body[:0] = entry.block.body
