"""Checks barriers, images, pipes and integer divisions where the program itself has them."""

from __future__ import annotations

import re

from lanecl.compiler.builtins.mangling import function_name
from lanecl.compiler.check.objects import READS, WRITES
from lanecl.compiler.check.pointers import routine
from lanecl.compiler.check.scope import Scope
from lanecl.compiler.ir.builder import Builder
from lanecl.compiler.ir.types import I32, VOID
from lanecl.compiler.ir.values import Instruction, Value, constant, made_by, zero

EXIT_SITE = constant(I32, 0xFFFFFF)
ALL_FENCES = constant(I32, 3)
_IMAGE_ACCESS = re.compile(r"_Z\d+(?:__lanecl_)?(read|write)_image.*?ocl_image(\d)d(_array)?")
_PIPE_ACCESS = re.compile(r"__(?:\w+_group_)?(reserve_|commit_)?(?:read|write)_pipe(_[24])?")


def check_division(scope: Scope, builder: Builder, division: Instruction) -> None:
    """The front end has replaced the divisor by `traps ? 1 : divisor`."""
    guard = made_by(division.operands[1], "select")
    if guard:
        is_zero = builder.fold("or", builder.split(builder.compare("eq", guard.operands[2], 0)))
        routine(builder, "divisor", VOID, scope.site(division), builder.resize(is_zero, I32))


def check_barrier(scope: Scope, builder: Builder, call: Instruction) -> None:
    """`call` is to a built-in at which the whole group meets."""
    if "barriers" in scope.kernel.checks:
        routine(builder, "meeting", VOID, scope.context, scope.site(call))
    if scope.kernel.shadows:
        has_flags = function_name(call.callee.name) in ("barrier", "work_group_barrier")
        routine(
            builder, "fence", VOID, scope.context, call.operands[0] if has_flags else ALL_FENCES
        )


def check_pipe_access(scope: Scope, builder: Builder, call: Instruction) -> None:
    if not (access := _PIPE_ACCESS.fullmatch(call.callee.name)):
        return
    pipe, *rest, size, _ = call.operands
    if access[1] == "commit_" or access[2] == "_4":
        index = rest[1] if access[2] else zero(I32)
        routine(builder, "reservation", VOID, scope.site(call), rest[0], index)
    else:
        routine(builder, "packet", VOID, scope.site(call), pipe, size)


def check_image_access(scope: Scope, builder: Builder, call: Instruction) -> None:
    access = _IMAGE_ACCESS.match(call.callee.name)
    if not access:
        return
    image, is_sampled = call.operands[0], "ocl_sampler" in call.callee.name
    sampler = call.operands[1] if is_sampled else zero(I32)
    given, dimensions = call.operands[1 + is_sampled], int(access[2])

    def component(index: int) -> Value:
        part = builder.extract(given, index) if given.type.composite else given
        if part.type is I32:
            return part
        return routine(builder, "coordinate", I32, image, sampler, constant(I32, index), part)

    at = [component(axis) if axis < dimensions else zero(I32) for axis in range(3)]
    if access[3] and not is_sampled:  # a sampler clamps the layer
        at[2] = component(dimensions)
    how = constant(I32, READS if access[1] == "read" else WRITES)
    number = scope.place(image).object
    routine(builder, "texel", VOID, scope.site(call), how, number, image, sampler, *at)
