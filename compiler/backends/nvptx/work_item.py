"""Specialises the front end's kernel on the facts, and has LLVM optimise it.

All pointers become generic, so that null, comparisons and casts mean what they do on the CPU. Each
starts as a cast from global or shared memory, from which LLVM infers the space of each access.
"""

from __future__ import annotations

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.nvptx import costs, llvm
from lanecl.compiler.backends.nvptx.job import ITEM, Job
from lanecl.compiler.frontend.errors import BuildError
from lanecl.compiler.ir import bulk, types
from lanecl.compiler.ir.attributes import NO_ATTRIBUTES, Attributes
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.metadata import NO_METADATA
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.types import GLOBAL, I8, I32, I64, LOCAL, PTR
from lanecl.compiler.ir.values import (
    Function,
    Global,
    Instruction,
    Named,
    Symbol,
    Value,
    constant,
    expression,
    undefined,
)
from lanecl.compiler.passes import arguments
from lanecl.compiler.passes.inlining import mark_for_inlining
from lanecl.compiler.passes.local_memory import local_offsets
from lanecl.compiler.protocol import MEMORY_ALIGNMENT, WIDEST_LOAD

# Without no-builtins, LLVM turns loops into memcpy, which a card does byte by byte.
ATTRIBUTES = Attributes("no-builtins", "convergent", "nounwind")
LOCAL_MEMORY, SCRATCH = "lanecl$local", "lanecl$scratch"
_SCRATCH_BYTES = 256  # a long for each warp
_WIDEST_ALIGNMENT = 1024  # from sm_90 on, shared memory starts at that address, whatever PTX asks


def drop_debug_information(job: Job) -> None:
    if any("dbg" in job.module[name].metadata for name in job.module):
        for name in job.module:
            job.module[name].metadata = NO_METADATA
        job.module = bulk.drop_hints(bulk.drop_debug_records(job.module))
    job.module = job.module.subset(job.module)


def place_local_variables(job: Job) -> None:
    """They become offsets in the launch's dynamic shared memory, and address spaces go."""
    offsets = local_offsets(job.module)
    wanted = [each.align for each in job.module.variables(LOCAL)]
    wanted += (each.get("alignment", 0) for each in job.kernel["arguments"])
    if (align := max([MEMORY_ALIGNMENT, *wanted])) > _WIDEST_ALIGNMENT:
        limit = f"a card aligns local memory to at most {_WIDEST_ALIGNMENT} bytes"
        raise BuildError(f"error: '{job.kernel['name']}' needs aligned({align}), but {limit}")
    addresses = {name: _shared(LOCAL_MEMORY, offset) for name, offset in offsets.items()}
    job.module = module = bulk.replace_variables(bulk.merge_address_spaces(job.module), addresses)
    module.add(Global(LOCAL_MEMORY, types.array(I8, 0), None, LOCAL, "global", "external", align))
    if (name := "__lanecl_group_scratch") in module:
        scratch, function = types.array(I8, _SCRATCH_BYTES), module.function(name)
        module.add(Global(SCRATCH, scratch, undefined(scratch), LOCAL, align=8))
        function.linkage = "internal"
        Builder(function).leave(_shared(SCRATCH, 0))


def _shared(variable: str, offset: int) -> Value:
    start = expression(Instruction("addrspacecast", PTR, [Symbol(types.pointer(LOCAL), variable)]))
    return expression(Instruction("getelementptr", PTR, [start, constant(I64, offset)], I8))


def choose_inlining(job: Job) -> None:
    """Unless it is convergent, LLVM may copy a call of `barrier` into both sides of a branch."""
    limits = costs.LARGEST_INLINED, costs.LARGEST_STACK_FRAME
    mark_for_inlining(job.module, job.kernel["name"], [], Attributes(), *limits)
    for function in job.module.definitions():
        function.attributes = function.attributes.plus("no-builtins", "convergent")
        function.linkage = "internal"


def optimise(job: Job) -> None:
    """Has LLVM inline the kernel into a caller that passes it what the facts say."""
    module = job.module

    def attempt(unaliased: bool) -> Module:
        module.add(_caller(job, module, unaliased))
        return llvm.optimise(module, job)

    has_images = any(argument["kind"] == "image" for argument in job.kernel["arguments"])
    job.is_disjoint = bool(job.facts.get("disjoint")) and not (has_images or module.uses("asm"))
    # To LLVM, noalias would also mean that no other work-item writes there.
    unaliased = job.is_disjoint and not (arguments.has_barriers(module) or _orders_memory(module))
    is_restricted = any(
        "noalias" in each.attributes for user in module.definitions() for each in user.parameters
    )
    is_doubtful = unaliased and arguments.may_have_foreign_pointer(module)
    job.module = attempt(unaliased and not is_doubtful)
    if is_restricted and _has_fence(job.module):  # only now are those of relaxed atomics gone
        module = bulk.drop_keywords(module, "noalias")  # or LLVM would move accesses across it
        job.module = attempt(False)
    if job.is_disjoint and arguments.has_foreign_pointer(job.module):
        job.is_disjoint = False
    elif is_doubtful:
        job.module = attempt(True)


def _has_fence(module: Module) -> bool:
    calls = (each for each in module.find("asm") if each.op == "call")
    return module.uses("fence") or any(each.callee.name.startswith("fence.") for each in calls)


def _orders_memory(module: Module) -> bool:
    return arguments.has_atomics(module) or any(name.startswith("llvm.nvvm.bar") for name in module)


def _caller(job: Job, module: Module, unaliased: bool) -> Function:
    """Its parameters are the arguments' slots, or the addresses of those passed in place."""
    callee = module.function(job.kernel["name"])
    out, passed = Builder(Function(ITEM, [], attributes=ATTRIBUTES)), []
    constants, align = (
        job.facts.get("constants", {}),
        WIDEST_LOAD if job.facts.get("aligned") else 1,
    )
    for parameter, argument in zip(callee.parameters, job.kernel["arguments"], strict=True):
        type, promises, size = parameter.type, NO_ATTRIBUTES, argument["size"]
        # `to_private` would not know a struct among the launch's parameters. It needs a copy, which
        # LLVM would drop if it knew that nothing writes the original.
        must_be_private = argument["kind"] == "value" and "__lanecl_address_space" in module
        if is_in_place := arguments.is_passed_in_place(parameter, argument):
            unwritten = () if must_be_private else ("noalias", "readonly")
            promises = Attributes(*unwritten, align=8, dereferenceable=size)
        elif argument["kind"] == "local":
            type = I64
        elif type is PTR:
            type, promises = (
                types.pointer(GLOBAL),
                Attributes(*["noalias"] * unaliased, align=align),
            )
        out.function.parameters.append(own := Named(type, "", promises))
        value = arguments.specialised(out, own, argument, constants)
        if argument["kind"] == "local":
            offset = out.binary("and", out.resize(value, I32), -MEMORY_ALIGNMENT)
            value = out.offset(_shared(LOCAL_MEMORY, 0), out.resize(offset, I64))
        elif is_in_place and (must_be_private or parameter.attributes.align > 8):
            value = arguments.copy_of(out, value, size, max(parameter.attributes.align, 8))
        passed.append(out.cast("addrspacecast", value, parameter.type))
    out.leave(out.call(callee, *passed))
    return out.function


def parse(job: Job) -> None:
    job.functions = [job.module.parse(ITEM)]
    del job.module[ITEM]
    if job.is_tuned and not job.changed_by:
        flow = Flow(job.function)
        job.has_loops = bool(flow.loops) or not flow.reducible
        job.size = costs.size(job.function.instructions())
        job.is_independent = costs.is_independent(job.function)


def optimise_again(job: Job) -> None:
    job.module.add(job.function)
    job.module = llvm.optimise(job.module, job)
    parse(job)
