"""Finds the sub-group functions that a work-item calls while it holds a lock.

    while (atomic_xchg(lock, 1)) {}  n = sub_group_non_uniform_reduce_add(1);  *lock = 0;

Its sub-group cannot gather there, as the others may be waiting for that lock.
"""

from __future__ import annotations

import re
from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow, Loop
from lanecl.compiler.backends.cpu.analysis.progress import is_same
from lanecl.compiler.ir.module import Module
from lanecl.compiler.ir.values import Instruction, Value

UPDATES = ("atomicrmw", "cmpxchg")
_BUILT_IN = re.compile(r"_Z\d+(?:intel_|get_)?(?:sub|work)_group_")
_OF_ACTIVE_ITEMS = re.compile(r"get_|non_uniform_|_elect|_ballot|_clustered_|_broadcast_first")


def needs_whole_sub_groups(scalar: Module) -> bool:
    """False if all the group functions that the kernel calls work on whichever items are active."""
    callers = (each.name for each in scalar.definitions() if not _BUILT_IN.match(each.name))
    called = (name for caller in callers for name in scalar.references(caller))
    return any(_BUILT_IN.match(name) and not _OF_ACTIVE_ITEMS.search(name) for name in called)


def critical_section(flow: Flow, loop: Loop, used: Container[Value]) -> list[Instruction]:
    """What runs between taking the loop's lock and releasing it.

    LLVM may have moved the first attempt in front of the loop.
    """
    locks = [each.address for each in loop.instructions() if each.op in UPDATES]
    takings = (e for e in flow.function.instructions() if e.op in UPDATES and e in used)
    return [
        each
        for taking in takings
        if any(is_same(taking.address, lock) for lock in locks)
        for each in _until_release(flow, taking, used)
    ]


def _until_release(flow: Flow, taking: Instruction, used: Container[Value]) -> list[Instruction]:
    """Empty if nothing writes the lock again, as when `taking` only polls a flag."""
    start, section, is_released = flow.home[taking], [], False
    pending, seen = [(start, start.body[start.body.index(taking) + 1 :])], {start}
    for block, body in pending:  # the list grows
        for each in body:
            if each.op in ("store", *UPDATES) and is_same(each.address, taking.address):
                is_released |= each not in used  # or it is another attempt
                break
            section.append(each)
        else:
            new = {to for to in block.successors if flow.dominates(start, to)} - seen
            pending += [(to, to.body) for to in new]
            seen |= new
    return section if is_released else []
