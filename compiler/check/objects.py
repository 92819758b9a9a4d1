"""The objects that a kernel's pointers can be into, and how finely each must be shadowed."""

from __future__ import annotations

from lanecl.compiler.protocol import CheckedObject

# As in compiler/builtins/common/check/state.h.
UNKNOWN, TRUSTED, NULL, WILD = range(4)
READS, WRITES, ATOMICALLY, MAY_HOLD_GAPS, IS_LOCAL = (1 << bit for bit in range(5))
LARGEST_SHIFT = 7
SHADOWED = ("global", "local")
SPACES = {0: "private", 1: "global", 2: "constant", 3: "local"}


class Origins:
    """The objects that a pointer may come from: some directly, and those of other pointers."""

    def __init__(self, *numbers: int) -> None:
        self.numbers = set(numbers)
        self.sources: list[Origins] = []

    def resolve(self) -> set[int]:
        found, pending = {self}, [self]
        for each in pending:
            fresh = set(each.sources) - found
            found |= fresh
            pending += fresh
        return {number for each in found for number in each.numbers}


class Objects:
    def __init__(self) -> None:
        self.listed: list[CheckedObject] = []
        for _ in (UNKNOWN, TRUSTED, NULL, WILD):
            self.add("", "none")

    def add(self, name: str, space: str, size: int = 0, argument: int | None = None) -> int:
        self.listed.append(
            {
                "name": name,
                "space": space,
                "size": size,
                "argument": argument,
                "shift": LARGEST_SHIFT,
                "is_written": False,
            }
        )
        return len(self.listed) - 1

    def shadowed(self, origins: Origins, space: int) -> list[CheckedObject]:
        """The global and local objects that an access in the address space `space` may touch."""
        numbers = origins.resolve()
        wanted = (SPACES[space],) if space in SPACES else SHADOWED
        chosen = self.listed if UNKNOWN in numbers else [self.listed[n] for n in numbers]
        return [each for each in chosen if each["space"] in SHADOWED and each["space"] in wanted]


def settle_granules(accesses: list[tuple[list[CheckedObject], int]]) -> None:
    """Gives each object the largest granule that divides all the accesses which may touch it.

    Each access is its objects and a number that its size and offset are multiples of. Objects that
    share an access get the same granule, so that it is a constant there.
    """
    is_settled = False
    while not is_settled:
        is_settled = True
        for objects, multiple in accesses:
            shift = min([(multiple & -multiple).bit_length() - 1, *(o["shift"] for o in objects)])
            for each in objects:
                is_settled &= each["shift"] == shift
                each["shift"] = shift
