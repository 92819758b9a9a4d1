"""Why a kernel runs at width 1."""

from __future__ import annotations

from enum import Enum, auto

from lanecl.compiler.ir.metadata import position
from lanecl.compiler.ir.values import Instruction
from lanecl.hints import NamedTuple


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
    WALKS_ROWS = auto()
    LARGE_FRAME = auto()
    ODD_ACCESS = auto()
    UNMASKED_BRANCH = auto()


_WORDS = {
    Cause.PLAN: "the plan asks for it",
    Cause.DEBUGGING: "it is built with -cl-opt-disable",
    Cause.BASELINE: "it is baseline code, until the kernel is hot",
    Cause.FEW_GROUPS: "the launch has too few work-items to fill lanes",
    Cause.SHORT_ROWS: "its work-groups are too narrow to fill lanes, and cannot merge",
    Cause.WHOLE_VECTORS: "its own vectors fill the registers",
    Cause.MAY_WAIT: "a loop may wait for another work-item",
    Cause.MOVES_VECTORS: (
        "it does little but move whole vectors, which lanes would have to transpose"
    ),
    Cause.WALKS_SEGMENTS: (
        "each work-item walks its own stretch of memory, which lanes would have to gather"
    ),
    Cause.WALKS_ROWS: "each work-item walks its own row, and that loop is vectorised instead",
    Cause.LARGE_FRAME: "a work-item has more private memory than lanes can address",
    Cause.ODD_ACCESS: "it accesses memory in a size that lanes do not have",
    Cause.UNMASKED_BRANCH: "a branch could not be shown to be uniform",
}
CHOSEN_FOR_SPEED = frozenset(
    (
        Cause.WHOLE_VECTORS,
        Cause.MAY_WAIT,
        Cause.MOVES_VECTORS,
        Cause.WALKS_SEGMENTS,
        Cause.WALKS_ROWS,
    )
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


def in_words(reason: Reason) -> str:
    return _WORDS[reason.cause] + (f" ({reason.file}:{reason.line})" if reason.line else "")


class NotInLanesError(Exception):
    """A pass has met something that only width 1 can do."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason
