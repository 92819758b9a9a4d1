"""Decides which functions are inlined into the kernel, and so run in lanes.

All are, unless the kernel would grow past a limit. Then those that save most stay calls, which are
made for one work-item at a time.
"""

from __future__ import annotations

import re
from collections import Counter
from graphlib import TopologicalSorter

from lanecl.compiler.ir.reader import NAME, read_type
from lanecl.compiler.ir.values import Module

LARGEST_KERNEL = 100_000  # lines before optimisation, of which about a fifth remain
LARGEST_STACK_FRAME = 8192  # bytes; larger variables belong in scratch memory
CALL = re.compile(rf" call [^@]*@({NAME})\(")
NEEDS_WORK_ITEM = re.compile(r"@__lanecl_(?!has_fma|\w+_estimate|round_to_int)")
POLL = re.compile(r"= (cmpxchg|atomicrmw|load atomic|load volatile .*addrspace)\b|\n  fence ")
LABEL = re.compile(rf"^({NAME}):|label %({NAME})", re.MULTILINE)
SERIAL = "__serial_"  # built-ins that rely on being called for one work-item at a time
ATTRIBUTES = re.compile(r" (noinline|alwaysinline|optnone|inlinehint)\b")


def mark_for_inlining(
    module: Module, kernel: str, local_variables: list[str], attributes: str
) -> list[str]:
    """Every function also gets the `attributes`. Returns those that stay calls and may poll."""
    bodies = {name: lines for name, lines in module.functions.items() if isinstance(lines, list)}
    texts = {name: "\n".join(lines) for name, lines in bodies.items()}
    calls = {
        name: Counter(c for found in CALL.findall(text) if (c := found.strip('"')) in bodies)
        for name, text in texts.items()
    }
    order = list(TopologicalSorter(calls).static_order())  # callees first
    required, polling = {kernel}, set[str]()
    for name in order:
        text = texts[name]
        if (
            not required.isdisjoint(calls[name])
            or NEEDS_WORK_ITEM.search(text)
            or any(variable in text for variable in local_variables)
            or _stack_bytes(module, bodies[name]) > LARGEST_STACK_FRAME
        ):
            required.add(name)
        if SERIAL not in name and (POLL.search(text) or not polling.isdisjoint(calls[name])):
            polling.add(name)  # it may take a lock, which must be seen
            if _has_loop(text):
                required.add(name)
    called = {name for name in order if " noinline" in bodies[name][0]} - required - polling
    while choice := _greatest_saving(order, calls, bodies, called, required):
        called.add(choice)
    if called and local_variables:
        _keep_parameters(module, called)
    for name, lines in bodies.items():
        head, closer, tail = ATTRIBUTES.sub("", lines[0]).rpartition(
            " !dbg" if " !dbg" in lines[0] else " {"
        )
        added = "noinline" if name in called else "alwaysinline"
        lines[0] = f"{head} {added} {attributes}{closer}{tail}"
    return sorted(called & polling)


def _has_loop(text: str) -> bool:
    """Whether a branch leads back up the text, as one in any loop must."""
    passed = set()
    for defined, target in LABEL.findall(text):
        if target and target in passed:
            return True
        passed.add(defined)
    return False


def _keep_parameters(module: Module, functions: set[str]) -> None:
    """Or LLVM would move a __local variable's address into them, where it means nothing."""
    listed = ", ".join(f'ptr @"{name}"' for name in sorted(functions))
    module.lines.append(
        f"@llvm.compiler.used = appending global [{len(functions)} x ptr] [{listed}], "
        'section "llvm.metadata"'
    )


def _stack_bytes(module: Module, lines: list[str]) -> int:
    declared = [line.partition(" = alloca ")[2] for line in lines]
    declared += lines[0].split(" byval(")[1:]
    return sum(read_type(module, text).size for text in declared if text[:1] in ("[", "%"))


def _greatest_saving(
    order: list[str],
    calls: dict[str, Counter[str]],
    bodies: dict[str, list[str]],
    called: set[str],
    required: set[str],
) -> str | None:
    sizes: dict[str, int] = {}
    for name in order:
        inlined = (
            count * sizes[callee] for callee, count in calls[name].items() if callee not in called
        )
        sizes[name] = len(bodies[name]) + sum(inlined)
    copies: Counter[str] = Counter()
    for name in reversed(order):
        copies[name] = 1 if name in called else copies[name] or 1
        copies.update({callee: count * copies[name] for callee, count in calls[name].items()})
    savings = {name: sizes[name] * (copies[name] - 1) for name in order if name not in required}
    best = max(savings, key=savings.__getitem__, default=None)
    total = sum(len(bodies[name]) * copies[name] for name in order)
    return (
        best if best and total > LARGEST_KERNEL and savings[best] > LARGEST_KERNEL // 20 else None
    )
