"""Why a kernel runs at width 1. `explain.in_words` says it to people."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from lanecl.compiler.ir.metadata import position
from lanecl.compiler.ir.values import Instruction


class Cause(Enum):
    PLAN = auto()
    DEBUGGING = auto()
    BASELINE = auto()
    FEW_GROUPS = auto()
    SHORT_ROWS = auto()
    WHOLE_VECTORS = auto()
    MAY_WAIT = auto()
    MOVES_VECTORS = auto()
    WALKS_SEGMENTS = auto()
    LARGE_FRAME = auto()
    ODD_ACCESS = auto()
    UNMASKED_BRANCH = auto()


CHOSEN_FOR_SPEED = frozenset(
    (Cause.WHOLE_VECTORS, Cause.MAY_WAIT, Cause.MOVES_VECTORS, Cause.WALKS_SEGMENTS)
)  # by a guess that the plan "lanes" overrules


class Reason(NamedTuple):
    cause: Cause
    file: str = ""
    line: int = 0  # 0 where the program has no line tables, or no one line is the cause

    @staticmethod
    def at(cause: Cause, instruction: Instruction) -> Reason:
        location = instruction.metadata.get("dbg")
        file, line, _ = position(location) if location else (None, 0, 0)
        return Reason(cause, file.string("filename") if file else "", line)


class NotInLanesError(Exception):
    """A pass has met something that only width 1 can do."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason
