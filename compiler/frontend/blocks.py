"""Makes a kernel of each block that is enqueued, with the block's captures as its arguments.

    enqueue_kernel(q, flags, range, ^{ a[i] = n; })
    ->  __enqueue_block(q, flags, range, ..., NUMBER, &(struct){a, n});  kernel child(a, n) {...}

So a child is compiled, tuned and checked like any kernel. `outline_blocks` works on one object,
before it is normalised, as an image can then still be told from a pointer. `number_blocks` works
on the executable, and leaves no reference from a parent to its child.
"""

from __future__ import annotations

from functools import partial

from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.ir import bulk, edit, types
from lanecl.compiler.ir.attributes import Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import Node, Word
from lanecl.compiler.ir.module import Module, symbol
from lanecl.compiler.ir.types import GENERIC, GLOBAL, I8, I32, I64, PTR, VOID, Type, round_up
from lanecl.compiler.ir.values import (
    FALSE,
    Callee,
    Function,
    Instruction,
    Named,
    Symbol,
    Value,
    computed_by,
    constant,
    is_zero,
    made_by,
    null,
    number_of,
    replace_within,
    zero,
)
from lanecl.compiler.protocol import IMAGE_ARGUMENT_BYTES

# The calls that clang makes, and the SPIR-V reader too.
ENQUEUES = tuple(
    f"__enqueue_kernel_{form}" for form in ("basic", "basic_events", "varargs", "events_varargs")
)
QUERIES = tuple(
    f"__get_kernel_{name}_impl"
    for name in (
        "work_group_size",
        "preferred_work_group_size_multiple",
        "sub_group_count_for_ndrange",
        "max_sub_group_size_for_ndrange",
    )
)
_INVOKE, _CONSTANT_LITERAL = "_block_invoke", "__block_literal_global"
_NUMBER = "__block_number"
_RUNTIME_CALLS = (
    "__enqueue_block",
    "__query_block",
    "enqueue_marker",
    "create_user_event",
    "get_default_queue",
)
_EVENTS = types.pointer(GENERIC)


def literal_of(pointer: Value) -> Instruction | None:
    """The variable that holds a block's captures, if the pointer plainly leads to one."""
    while step := made_by(pointer, "addrspacecast", "bitcast", "getelementptr"):
        if not all(map(is_zero, step.operands[1:])):
            return None
        pointer = step.operands[0]
    return made_by(pointer, "alloca")


def copy_bytes(builder: Builder, target: Value, source: Value, size: int) -> None:
    builder.emit("call", VOID, (target, source, constant(I64, size), FALSE), Callee("llvm.memcpy"))


def outline_blocks(module: Module) -> Module:
    if any(_INVOKE in name for name in module):
        # Clang leaves 8 bytes for a sampler. With our 4, the later captures would be misaligned.
        module = bulk.replace_packed_members(module, types.opaque("spirv.Sampler"), I64)
    called = [name for name in (*ENQUEUES, *QUERIES) if name in module]
    wrappers = [each.name for each in module.kernels() if _is_wrapper(each)] if called else []
    _forget_addresses(module, wrappers)
    children: dict[tuple[str, Type], Function] = {}
    for name in dict.fromkeys(user for each in called for user in module.users(symbol(each))):
        function = module.parse(name)
        edit.remove_unreachable(function)
        edit.rewrite(function, partial(_replace_call, module, children))
        edit.remove_dead_code(function)
        first = function.blocks[0]
        slots = [each for each in function.instructions() if each.op == "alloca"]
        for block in function.blocks:
            block.body = [each for each in block.body if each.op != "alloca" or each.operands]
        first.body[:0] = [each for each in slots if not each.operands]
    for name in (*called, *wrappers):
        del module[name]
    still_called = module.used() if children else {}
    for (invoke, _), child in children.items():
        if f"{invoke}_kernel" in wrappers and invoke not in still_called:
            _pass_pointers(child, module.parse(invoke))
        module.add(child)
    return module


def _is_wrapper(function: Function) -> bool:
    """Clang makes a kernel of a block too, but one that takes the captures' address."""
    return function.is_kernel and function.signature.parameters[:1] == (types.pointer(GENERIC),)


def _forget_addresses(module: Module, kept: list[str]) -> None:
    """Every call of a block is direct, so the function's address in its captures is never read."""
    names = {name for name in module if _INVOKE in name and isinstance(module[name], Function)}
    names |= {name for name in module if name.startswith(_CONSTANT_LITERAL)} if names else set()
    if not (names := names.difference(kept)):
        return

    def cleared(value: Value) -> Value:
        cast = computed_by(value)
        target = cast.operands[0] if cast and cast.op == "addrspacecast" else None
        return null(value.type) if isinstance(target, Symbol) and target.name in names else value

    def rule(builder: Builder, each: Instruction) -> Value:
        each.operands = [*map(cleared, each.operands)]
        return builder.append(each)

    module.rewrite(rule, *map(symbol, names))
    for variable in module.variables():
        if not names.isdisjoint(module.references(variable.name)):
            value = module.initialiser(variable)
            variable.initialiser = value and replace_within(value, cleared)
    for name in names - module.used().keys():
        if name.startswith(_CONSTANT_LITERAL):
            del module[name]


def _replace_call(
    module: Module, children: dict[tuple[str, Type], Function], builder: Builder, call: Instruction
) -> Value | None:
    if call.op != "call" or (name := call.callee.name) not in (*ENQUEUES, *QUERIES):
        return None

    def provided(name: str, *arguments: Value) -> Value:
        return builder.call(module.declare(name, I32, [a.type for a in arguments]), *arguments)

    *leading, address, literal = call.operands[: -2 if "varargs" in name else None]
    invoke, captures = _invoked(module, address), literal_of(literal)
    type = captures.allocation.type if captures else types.struct(())
    if (invoke.name, type) not in children:
        earlier = sum(name == invoke.name for name, _ in children)
        child = children[invoke.name, type] = _child(module, invoke, captures)
        child.name += str(earlier or "")
    child = children[invoke.name, type]
    number = provided(_NUMBER, symbol(child.name))
    if name in QUERIES:
        which = constant(I32, QUERIES.index(name))
        return provided("__query_block", which, leading[0] if leading else null(PTR), number)
    events = leading[3:] or [zero(I32), null(_EVENTS), null(_EVENTS)]
    arguments = _pack(module, builder, captures, call.operands[-1], len(invoke.parameters) - 1)
    return provided("__enqueue_block", *leading[:3], *events, number, arguments)


def _invoked(module: Module, address: Value) -> Function:
    cast = made_by(address, "addrspacecast")
    target = cast.operands[0] if cast else address
    if not (isinstance(target, Symbol) and module.defines(target.name)):
        raise BuildError("error: a block that is enqueued must be defined in the same program")
    function = module.function(target.name)
    return module.function(module.references(target.name)[0]) if _is_wrapper(function) else function


def _fields(builder: Builder, captures: Instruction | None) -> list[tuple[Type, Value]]:
    """Each capture's type and address. Its offset may change when the types are normalised."""
    if not captures:
        return []
    if (type := captures.allocation.type).kind != "struct":
        return [(type, captures)]
    return [
        (member, builder.pure("getelementptr", PTR, (captures, zero(I32), constant(I32, n)), type))
        for n, member in enumerate(type.members)
    ]


def _is_image(type: Type) -> bool:
    return type.kind == "opaque" and type.name == "spirv.Image"


def _pack(
    module: Module, builder: Builder, captures: Instruction | None, sizes: Value, count: int
) -> Value:
    """The child's arguments as a launch has them, but with each __local block's size."""
    fields = _fields(builder, captures)
    slots = [IMAGE_ARGUMENT_BYTES if _is_image(t) else round_up(t.size, 8) for t, _ in fields]
    packed, offset = builder.allocate(types.array(I8, sum(slots) + 8 * count or 8), 8), 0
    for (type, field), size in zip(fields, slots, strict=True):
        slot, offset = builder.offset(packed, offset), offset + size
        if _is_image(type):
            capture = module.declare("__capture_ocl_image", VOID, (PTR, PTR))
            builder.call(capture, slot, builder.load(PTR, field))
        elif type.kind in ("struct", "array"):
            copy_bytes(builder, slot, field, type.size)
        else:
            builder.store(builder.load(type, field), slot)
    if count:
        copy_bytes(builder, builder.offset(packed, offset), sizes, 8 * count)
    return packed


def _child(module: Module, invoke: Function, captures: Instruction | None) -> Function:
    child = Function(f"{invoke.name}_kernel", [], VOID, Attributes("convergent", "nounwind"))
    child.linkage, builder = "internal", Builder(child)
    if inner := invoke.metadata.get("dbg"):
        scope = module.define(
            Node(
                "DISubprogram",
                distinct=True,
                name=child.name,
                file=inner.link("file"),
                line=inner.integer("line"),
                type=Node("DISubroutineType", types=Node("")),
                spFlags=Word("DISPFlagDefinition"),
                unit=inner.link("unit"),
            )
        )
        child.metadata = {"dbg": scope}
        builder.metadata = {"dbg": module.define(Node("DILocation", line=0, scope=scope))}
    own = captures and builder.allocate(captures.allocation.type, captures.allocation.align)
    for type, field in _fields(builder, own):
        if type.kind in ("struct", "array"):
            child.parameters.append(Named(PTR, "", Attributes(byval=type)))
            copy_bytes(builder, field, child.parameters[-1], type.size)
        else:
            # Only global and constant memory outlast the parent.
            child.parameters.append(
                Named(types.pointer(GLOBAL) if type.kind == "pointer" else type)
            )
            builder.store(child.parameters[-1], field)
    first, *local_blocks = invoke.signature.parameters
    child.parameters += (passed := [Named(each) for each in local_blocks])
    builder.call(invoke, builder.cast("addrspacecast", own, first) if own else null(first), *passed)
    builder.leave()
    return child


def _pass_pointers(child: Function, invoke: Function) -> None:
    """Hands captured pointers on as parameters, which checks can follow, unlike loaded ones."""
    passed: dict[int, Named] = {}
    call = child.blocks[0].body[-1]

    def rule(builder: Builder, each: Instruction) -> Value | None:
        is_pointer = each.op == "load" and each.type.kind == "pointer"
        field = made_by(each.address, "getelementptr") if is_pointer else None
        if not field or field.operands[0] is not invoke.parameters[0]:
            return None
        if (index := number_of(field.operands[-1]) or 0) not in passed:
            call.operands.append(child.parameters[index])
            invoke.parameters.append(passed.setdefault(index, Named(types.pointer(GLOBAL))))
        return builder.cast("addrspacecast", passed[index], each.type)

    edit.rewrite(invoke, rule)


def number_blocks(module: Module) -> list[str]:
    """Turns the children into kernels, and gives their names in the order of their numbers."""
    numbers: dict[str, int] = {}

    def rule(builder: Builder, call: Instruction) -> Value:
        [child] = call.operands
        assert isinstance(child, Symbol)
        return constant(I32, numbers.setdefault(child.name, len(numbers)))

    if _NUMBER in module:
        module.rewrite(rule, symbol(_NUMBER))
        del module[_NUMBER]
    for child in map(module.function, numbers):
        child.convention, child.linkage = "spir_kernel", "external"
    return list(numbers)


def find_parents(module: Module) -> dict[str, bool]:
    """The kernels that use device-side enqueue, and whether they or their children print."""
    needs = {n for n in module if function_name(n) in _RUNTIME_CALLS and not module.defines(n)}
    reached = {each.name: module.reach([each.name]) for each in module.kernels()} if needs else {}
    return {name: "printf" in used for name, used in reached.items() if needs.intersection(used)}
