"""Finds long chains of floating-point operations, of which each waits for the one before.

A tile's vectors take turns at each operation, so they hide each other's latency. LLVM's scheduler
sorts them back into one vector after another, to save registers. A processor overlaps those only
if they are short.
"""

from __future__ import annotations

from lanecl.compiler.backends.cpu.bodies import Body
from lanecl.compiler.ir.values import Value


def has_long_chains(body: Body) -> bool:
    """Whether the body is faster in the order in which it is widened."""
    lengths: dict[Value, int] = {}
    for block in body.shapes.flow.order if body.tile.parts * body.tile.rows > 1 else ():
        for each in block.instructions():
            is_slow = each.type.kind == "float" and body.shapes(each).offsets is None
            before = (
                0 if each.op == "phi" else max([0, *(lengths.get(v, 0) for v in each.operands)])
            )
            lengths[each] = before + is_slow
    return max(lengths.values(), default=0) >= body.costs.long_chain
