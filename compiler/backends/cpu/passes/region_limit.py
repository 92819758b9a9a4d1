"""Keeps the copies of a block few, where many regions would run into it.

    if (a) barrier(); if (b) barrier(); ... rest();   ->   the same, with a barrier before rest()

Each region has its own copy of all that follows it up to the next barrier, so without this the code
would grow with the square of the barriers that may be skipped. Needs normal loops.
"""

from __future__ import annotations

from collections.abc import Container

from lanecl.compiler.analysis.flow import Flow
from lanecl.compiler.backends.cpu.passes.rejoins import Pause
from lanecl.compiler.backends.cpu.passes.yields import yields_of
from lanecl.compiler.ir.types import VOID
from lanecl.compiler.ir.values import Block, Instruction


def limit_region_copies(flow: Flow, partial: Container[Block], most: int) -> None:
    """It yields instead where work-items may be missing (`partial`), or may hold a lock."""
    may_lock = bool(yields_of(flow.function))
    cutting = {block for block in flow.order if any(each.op == "barrier" for each in block.body)}
    inside = {loop for block in cutting for loop in flow.loops_around(block)}
    exits = {block for loop in inside for block in loop.exits}
    reaching: dict[Block, set[Block]] = {}  # the regions, by the blocks in which they start
    for block in flow.order:
        regions = {start for source in flow.sources[block] for start in reaching.get(source, ())}
        if block in exits or not regions:
            regions.add(block)
        if len(regions) > most and block.successors:
            pause = Pause.YIELD if may_lock or block in partial else None
            block.body.insert(0, Instruction("barrier", VOID, [], pause))
            cutting.add(block)
        reaching[block] = {block} if block in cutting else regions
